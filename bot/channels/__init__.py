"""WhatsApp, Telegram and email behind one interface (`base`), with delivery and alerts to the team."""
