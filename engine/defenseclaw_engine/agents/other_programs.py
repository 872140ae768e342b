"""Names that say nothing about an agent, because they belong to other programs."""

import os

from defenseclaw_engine.launch.launchers import is_runtime

# They run the code that their arguments name.
_RUNNERS = """
    npx npm pnpm pnpx yarn bunx tsx ts-node uv uvx pipx poetry pdm hatch pipenv conda mamba micromamba pixi
    cargo go dotnet gradle mvn mix ruby bundle perl php composer dart fish pwsh make just
    docker podman kubectl ssh nix nix-shell guix flatpak snap distrobox toolbox devcontainer
    mise asdf nvm fnm volta pyenv direnv devbox op doppler aws-vault sudo
"""
_COMMON_WORDS = "acp agent main index cli run server bot bin"
# The folders of these names hold other programs' keys, settings or code.
_TAKEN = """
    config local share state cache var applications autostart systemd fonts keyrings kwalletd password-store pki
    git gitconfig gh glab-cli gnupg aws azure gcloud kube helm terraform netrc npmrc pypirc pip rustup m2 gem
    bashrc zshrc profile oh-my-zsh vim nvim emacs tmux zed vscode jetbrains acpx defenseclaw
    mozilla thunderbird chromium google-chrome microsoft-edge vivaldi opera keepassxc
"""


def runs_other_code(program: str) -> bool:
    """An interpreter or a runner, whose pin says nothing of the code that its arguments name."""
    name = os.path.basename(program)
    return is_runtime(name) or name in _RUNNERS.split()


def can_name_state(name: str) -> bool:
    """Whether `~/.NAME` and its like may be taken for a custom agent's own, and so opened to it."""
    return bool(name) and not runs_other_code(name) and name.lower() not in (_COMMON_WORDS + _TAKEN).split()
