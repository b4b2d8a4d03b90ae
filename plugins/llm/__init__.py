"""Language-model solvers, for any task that offers a prompt and a reader for replies."""

import nsr


@nsr.hookimpl
def nsr_solvers() -> list[nsr.Entry]:
    solvers = (
        ("anthropic", "Claude, from Anthropic or through Bedrock", "claude:AnthropicSolver"),
        ("openai", "Any server with OpenAI's API, such as vLLM", "compatible:OpenAiSolver"),
        (
            "huggingface",
            "A local chat or base model; it can be fine-tuned",
            "local.solver:LocalSolver",
        ),
    )
    return [nsr.Entry(name, summary, f"{__name__}.{target}") for name, summary, target in solvers]
