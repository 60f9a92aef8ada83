from bot.channels.sending import deliver, give_up_delivery, resume_deliveries, retry

__all__ = ["deliver", "give_up_delivery", "resume_deliveries", "retry"]
