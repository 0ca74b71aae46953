"""What a tool is: a model of its arguments, with a docstring that says what it does."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from landshift.agent.session import Session

Name = Annotated[str, Field(min_length=1, max_length=1024)]


@dataclass(frozen=True)
class Outcome:
    text: str
    """The answer, in full sentences."""
    figures: dict[str, Any] = field(default_factory=dict)
    """The same for a program, unrounded."""
    files: list[Path] = field(default_factory=list)


class Tool(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)

    name: ClassVar[str]
    writes: ClassVar[bool] = False
    """Whether it adds files to the output folder. None changes or removes one."""

    def run(self, session: Session) -> Outcome:
        raise NotImplementedError

    @classmethod
    def parameters(cls) -> dict[str, Any]:
        """As a JSON schema."""
        schema = cls.model_json_schema(schema_generator=_Terse)
        return {key: value for key, value in schema.items() if key not in ("title", "description")}


class _Terse(GenerateJsonSchema):
    """Without titles or nulls, since a small model has little room to read in."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        return super().default_schema(schema) if schema.get("default") else self.generate_inner(schema["schema"])


def sentences(*texts: str) -> str:
    return " ".join(filter(None, texts))
