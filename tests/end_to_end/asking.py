"""A customer writing to a running install."""

from tests.waiting import wait_until


def hand_over(channel, payload):
    """As providers do, this tries again after a 503, which a database that is slow to answer causes."""
    assert wait_until(lambda: {channel.post(payload).status_code} - {503}) == {200}


def ask(channel, text, who=None):
    hand_over(channel, channel.inbound(text, who))
    return channel.next_message(who).text
