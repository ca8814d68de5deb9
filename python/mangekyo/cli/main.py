"""The `mangekyo` command: finds the subcommands and turns errors into exit codes."""

import io
import pkgutil
import sys
from importlib import import_module
from typing import Any

import click

from mangekyo.cli import commands
from mangekyo.errors import MangekyoError

INTERRUPTED = 130


class Commands(click.Group):
    """Loads a subcommand from the module of its name. `import_` stands for `import`."""

    def _modules(self) -> dict[str, str]:
        return {m.name.rstrip("_"): m.name for m in pkgutil.iter_modules(commands.__path__)}

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(self._modules())

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        module = self._modules().get(cmd_name.casefold())
        if module is None:
            valid = ", ".join(self.list_commands(ctx))
            ctx.fail(f"unknown command {cmd_name!r}: choose from {valid}")
        command: click.Command = import_module(f"{commands.__name__}.{module}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        # Redirected output has a code page on Windows, which may lack a label's characters.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            return super().invoke(ctx)
        except MangekyoError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(error.exit_code)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(INTERRUPTED)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="mangekyo-gpu", prog_name="mangekyo")
def main() -> None:
    """A GPU benchmark that checks what the GPU computed.

    Start with: mangekyo bench
    """
