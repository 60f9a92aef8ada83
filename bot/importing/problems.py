"""What can be wrong with a file, or with one of its rows."""

from business.errors import Mistake

REASONS = {
    "no_columns": "No column of names, phone numbers or email addresses was found. "
    'Put a header such as "Name" or "Phone" above it.',
    "no_rows": "The file has a header but no rows. Choose another file.",
    "busy": "Another import is running. Try again when it has finished.",
    "order": 'In row {line}, "{value}" can be read in two ways. Say if the day or the month comes first.',
    "nobody": "It has no name, phone number or email address. Add one.",
    "namesakes": 'Several customers are called "{value}". Add a phone number to the row.',
    "email": '"{value}" is not an email address. Mend it, or clear the cell.',
    "no_date": "It has no date. Add one.",
    "date": '"{value}" is not a date. Write it with its year, like 2027-03-25.',
    "no_time": "It has no start time. Add one.",
    "time": '"{value}" is not a time of day. Write it like 14:30.',
    "length": '"{value}" is not a length of time. Give it in minutes, like 45.',
    "backwards": "It ends before it starts, or lasts more than a day. Mend its end.",
    "status": '"{value}" is not a status. Use booked, cancelled or no-show, or clear the cell.',
    "no_service": "It has no service. Add one of: {known}.",
    "service": 'There is no service "{value}". Add it to the settings, or use one of: {known}.',
    "person": 'There is nobody called "{value}". Add them to the settings, or use one of: {known}.',
    "taken": "It overlaps another appointment of the same person or room. Change its time or its person.",
}


class Problem(Mistake):
    def __init__(self, code: str, **values: object) -> None:
        self.code = code
        self.template = REASONS[code]
        self.values = {name: str(value)[: 60 if name == "value" else 300] for name, value in values.items()}
        super().__init__(self.template.format(**self.values))
