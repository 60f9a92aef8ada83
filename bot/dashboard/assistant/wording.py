"""The panel's texts: what each step was, and why an answer ended badly."""

from bot.dashboard.languages import N_
from bot.llm.context import TOO_SMALL
from bot.staff.questions import Outcome

NO_WORKER = N_("No worker is running, and the assistant needs one. Start it with “frontdesk worker”.")
TROUBLES: dict[Outcome, str] = {
    "no_model": N_(
        "The assistant needs a language model, which an owner can add on the Connections page. "
        "The rest of the dashboard works without one."
    ),
    "model_down": N_("The language model did not answer. Try again in a minute."),
    "no_credit": N_(
        "The balance of the account with the model's provider is used up, or its spending limit is reached. "
        "An owner can add credit or raise the limit on the provider's billing page."
    ),
    "key_refused": N_(
        "The model's provider refused the API key. An owner can paste a new one on the Connections page."
    ),
    "small_context": TOO_SMALL,
    "request_refused": N_(
        "The model's provider refused the request, as it does when the model's name is wrong or the key may "
        "not use that model. An owner can test it on the Connections page."
    ),
    "budget_spent": N_(
        "Today's spending limit for the model is reached. Staff can use half of the daily budget, so that "
        "customers keep the rest. It starts afresh at midnight, or an owner can raise it in the settings."
    ),
    "limit_reached": N_("That took more than one answer may use. Ask for a smaller part of it."),
    "operator_paused": N_("The operator of this server has paused it, and only they can resume it."),
    "unusable": N_("The model gave no usable answer. Try asking in other words."),
    "repeating": N_("The model went round in circles, so it was stopped. Try asking in other words."),
    "not_allowed": N_("This login has been removed from the team."),
    "stopped": N_("Stopped. Nothing was changed or sent."),
    "overdue": N_("No worker answered this in time. Ask again."),
    "failed": N_("Something went wrong on our side. Try again in a moment."),
}
STEPS = {
    "get_schedule": N_("Read the calendar"),
    "get_classes": N_("Read the classes"),
    "find_free_times": N_("Look for free times"),
    "get_requests_and_waitlist": N_("Read the requests and the waitlist"),
    "get_absences": N_("Read the absences"),
    "find_customer": N_("Look for a customer"),
    "get_customer": N_("Read a customer's record"),
    "get_queue": N_("Read the queue"),
    "read_conversation": N_("Read a conversation"),
    "get_business": N_("Read the hours and services"),
    "search_documents": N_("Search the documents"),
    "get_unanswered_questions": N_("Read the unanswered questions"),
    "get_figures": N_("Read the reports"),
    "get_card": N_("Check a card"),
}
