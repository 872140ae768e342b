"""Reads config.yaml."""

from pathlib import Path

from defenseclaw_engine.config.models import Config
from defenseclaw_engine.data_dir import DataDir
from defenseclaw_engine.files import read_bytes
from defenseclaw_engine.yaml_file import YamlFile


def parse_config(data: bytes | None, path: Path) -> Config:
    return YamlFile(data or b"", path).validate(Config)


def load_config(data_dir: DataDir) -> Config:
    return parse_config(read_bytes(data_dir.config), data_dir.config)
