"""A model for Pydantic AI that follows a script."""

from pydantic_ai import ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import FunctionModel


def scripted_model(steps, seen=None):
    """Each step is a tool's name and its arguments. ``seen`` gets what each request held."""
    left = iter(steps)

    def answer(messages, info):
        if seen is not None:
            seen.append((messages[-1].parts, [each.name for each in info.function_tools]))
        step = next(left, None)
        return ModelResponse([ToolCallPart(*step) if step else TextPart("Done.")])

    return FunctionModel(answer)


def replies(run):
    parts = [part for message in run.new_messages() for part in message.parts]
    return [part.content for part in parts if isinstance(part, ToolReturnPart)]
