"""Errors that the user can fix."""


class UserError(Exception):
    """An error whose message names the cause and the fix, and is shown to the user.

    With `values`, the message is a `str.format` template, which the dashboard translates before filling in.
    """

    def __init__(self, template: str, /, **values: object) -> None:
        super().__init__(template.format(**values) if values else template)
        self.template, self.values = template, values
