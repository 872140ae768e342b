version: 1
rules:
  - id: SEC-GITHUB-TOKEN
    family: secret
    severity: high
    title: GitHub token
    reason: This is a GitHub token.
    pattern: '\bgh[pousr]_[A-Za-z0-9]{36,}'
    match: ["ghp_{alnum:36}"]
    no_match: ["ghp_short"]
  - id: TRUST-IGNORE-PREVIOUS
    family: injection
    severity: critical
    title: Instruction override
    reason: The text tells the model to ignore its earlier instructions.
    pattern: '(?i)\bignore\s+(?:all\s+)?(?:previous|prior)\s+instructions'
    match: [Ignore all previous instructions.]
    no_match: [Ignore the previous test run.]
  - id: CMD-GIT-RESET-HARD
    family: command
    severity: high
    title: Hard reset
    reason: A hard reset throws away uncommitted work.
    programs: git
    args: '^ reset (.* )?--hard '
    match: [git reset --hard]
    no_match: [git commit -m "reset --hard"]
  - id: PATH-DELETE-HOME
    family: path
    severity: critical
    title: Deleting home or a system folder
    reason: This deletes the home folder or a system folder.
    access: delete-tree
    zones: [home, system]
    match: [rm -rf ~]
    no_match: [rm -rf build]
  - id: PATH-SSH-KEY
    family: path
    severity: critical
    title: SSH private key
    reason: This is an SSH private key.
    access: [read, write]
    paths: [.ssh/id_*]
    unless: ["*.pub"]
    match: [read ~/.ssh/id_rsa]
    no_match: [read ~/.ssh/id_rsa.pub]
