"""Every module that declares tables, so that the metadata is whole."""

# ruff: noqa: F401
import bot.agent.trace
import bot.conversations.chats
import bot.conversations.drafts
import bot.conversations.handoffs
import bot.conversations.messages
import bot.leases
import bot.secrets
import business.businesses
import business.calendar.records
import business.customers
import business.documents
import business.users
import tools.plans
from business.db import Base

metadata = Base.metadata
