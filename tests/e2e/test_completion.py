import pytest


@pytest.mark.parametrize(
    ("program", "typed", "offered"), [("defenseclaw", "acp ado", "adopt"), ("defenseclaw-gateway", "ent", "enterprise")]
)
def test_shell_completion(rig, program, typed, offered):
    variable = f"_{program.upper().replace('-', '_')}_COMPLETE"
    rig.env |= {variable: "bash_complete", "COMP_WORDS": f"{program} {typed}", "COMP_CWORD": str(len(typed.split()))}
    assert rig.run(program).stdout.split() == [f"plain,{offered}"]
    del rig.env[variable]
