"""Reads config.yaml."""

from pathlib import Path

from defenseclaw_engine.base.data_dir import DataDir
from defenseclaw_engine.base.files import read_bytes
from defenseclaw_engine.base.yaml_file import YamlFile
from defenseclaw_engine.config.models import Config


def parse_config(data: bytes | None, path: Path) -> Config:
    return YamlFile(data or b"", path).validate(Config)


def load_config(data_dir: DataDir) -> Config:
    return parse_config(read_bytes(data_dir.config), data_dir.config)
