"""The exceptions that a tree's code raises and catches."""

from __future__ import annotations


class SaltException(Exception):
    def __init__(self, message: object = "") -> None:
        super().__init__(message)
        self.message = self.strerror = str(message)


class CommandExecutionError(SaltException):
    def __init__(self, message: object = "", info: object = None) -> None:
        super().__init__(f"{message}: {info}" if info else message)
        self.error, self.info = str(message), info


class SaltInvocationError(SaltException, TypeError):
    pass


class ArgumentValueError(CommandExecutionError):
    pass


class CheckError(CommandExecutionError):
    pass


class CommandNotFoundError(SaltException):
    pass


class MinionError(SaltException):
    pass


class SaltClientError(SaltException):
    pass


class SaltCloudConfigError(SaltException):
    pass


class SaltConfigurationError(SaltException):
    pass


class SaltRenderError(SaltException):
    pass


class TimedProcTimeoutError(SaltException):
    pass
