from enum import StrEnum, auto


class Intent(StrEnum):
    GREETING = auto()
    THANKS = auto()
    GOODBYE = auto()
    FILLER = auto()  # nothing to answer: "ok", "quick question", an emoji
    HELP = auto()
    IS_BOT = auto()
    BOOK = auto()  # wants an appointment, or asks what is free
    RESCHEDULE = auto()
    CANCEL = auto()
    MY_APPOINTMENTS = auto()
    LATE = auto()
    GIVE_UP = auto()
    UNDECIDED = auto()  # "let me check with my wife"
    WAITLIST = auto()
    LEAVE_WAITLIST = auto()
    ANYONE = auto()  # no preference of staff
    OTHER_TIMES = auto()
    NONE_OF_THESE = auto()
    BACK_TO_ASSISTANT = auto()
    SOMEONE_ELSE = auto()  # than the person who was suggested
    SHOW_MEMORY = auto()
    FORGET_ME = auto()
    NEVER_REMEMBER = auto()
    REMEMBER_ME = auto()
    OPT_OUT = auto()
    OPT_IN = auto()
    ASK_HOURS = auto()  # of the business itself, not of its pool
    ASK_PRICE = auto()  # of anything: the caller finds out whether it is a service
    ASK_SERVICES = auto()
    ASK_ADDRESS = auto()
    ASK_PHONE = auto()
    ASK_TEAM = auto()


FACT_QUESTIONS = frozenset(intent for intent in Intent if intent.startswith("ask_"))
APPOINTMENT_ACTIONS = frozenset(
    {
        Intent.BOOK,
        Intent.RESCHEDULE,
        Intent.CANCEL,
        Intent.MY_APPOINTMENTS,
        Intent.LATE,
        Intent.WAITLIST,
        Intent.LEAVE_WAITLIST,
    }
)
