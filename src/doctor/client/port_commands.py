from cliff.command import Command

COMMANDS: dict[str, type[Command]] = {}
