"""The known agents, how to recognise their launches, and what is particular to each."""
