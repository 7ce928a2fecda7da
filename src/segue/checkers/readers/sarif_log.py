"""The parts of a SARIF 2.1.0 log that are read, with the standard's defaults."""

from typing import Any, Literal

from msgspec import Struct


class Part(Struct, frozen=True, rename="camel"):
    pass


class Text(Part, frozen=True):
    text: str | None = None
    binary: str | None = None
    id: str = ""
    arguments: list[str] = []


class Region(Part, frozen=True):
    start_line: int | None = None
    start_column: int = 1
    end_line: int | None = None
    end_column: int | None = None
    char_offset: int = -1
    char_length: int = 0
    byte_offset: int = -1
    byte_length: int = 0


class Artifact(Part, frozen=True):
    uri: str = ""
    uri_base_id: str = ""
    index: int = -1
    location: "Artifact | None" = None


class Physical(Part, frozen=True):
    artifact_location: Artifact = Artifact()
    region: Region = Region()


class Location(Part, frozen=True):
    physical_location: Physical = Physical()


class Replacement(Part, frozen=True):
    deleted_region: Region
    inserted_content: Text = Text()


class Change(Part, frozen=True):
    artifact_location: Artifact
    replacements: list[Replacement]


class Fix(Part, frozen=True):
    artifact_changes: list[Change]


class Configuration(Part, frozen=True):
    level: str = "warning"


class Rule(Part, frozen=True):
    default_configuration: Configuration = Configuration()
    id: str = ""
    short_description: Text = Text()
    message_strings: dict[str, Text] = {}
    properties: dict[str, Any] = {}


class Result(Part, frozen=True):
    message: Text = Text()
    rule_id: str = ""
    rule_index: int = -1
    rule: Rule = Rule()
    kind: str = "fail"
    level: str = ""
    locations: list[Location] = []
    suppressions: list[dict[str, Any]] | None = None
    fixes: list[Fix] = []


class Driver(Part, frozen=True):
    name: str = ""
    rules: list[Rule] = []


class Tool(Part, frozen=True):
    driver: Driver = Driver()


class Notification(Part, frozen=True):
    level: str = "warning"
    message: Text = Text()


class Invocation(Part, frozen=True):
    execution_successful: bool = True
    tool_execution_notifications: list[Notification] = []
    tool_configuration_notifications: list[Notification] = []


class Run(Part, frozen=True):
    tool: Tool = Tool()
    results: list[Result] | None = None
    invocations: list[Invocation] = []
    artifacts: list[Artifact] = []
    original_uri_base_ids: dict[str, Artifact] = {}
    column_kind: str | None = None


class Log(Part, frozen=True):
    version: Literal["2.1.0"]
    runs: list[Run] = []
