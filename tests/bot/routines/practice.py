"""A business with an owner, customers who have been to it, and routines."""

from datetime import date, time, timedelta
from types import SimpleNamespace

from bot.appointments.absences.offers import carry_out_absence
from bot.appointments.absences.plan import AbsencePlan
from bot.channels.alerts.preferences import preferences_of
from bot.channels.sending import resume_deliveries
from bot.conversations.consent import record_consent
from bot.conversations.messages import Message
from bot.handlers import HANDLERS, review_notices
from bot.routines import manage as managing
from bot.routines.sweep import watch_routines
from bot.routines.tables import Routine, RoutineContact, Run
from business.businesses import catalog
from business.calendar.tables import Appointment, AppointmentPart
from business.customers import Customer
from business.hours import WEEKDAYS
from business.users import User, change_role, remove_user
from tests.bot.appointments.front import Front
from tests.dashboard.support import add_login


class Practice(Front):
    def __init__(self, app, **settings):
        super().__init__(app, **settings)
        self.worker = SimpleNamespace(app=app)
        self.owner = add_login(app, self.business, "first@example.com", "owner", "First Owner")
        self.partner = add_login(app, self.business, "second@example.com", "owner", "Second Owner")

    def terms(self, kind, at="10:00", **terms):
        usual = {"days": WEEKDAYS, "most_messages": 50, "last_day": date(2028, 12, 31)}
        return managing.Terms(kind, time.fromisoformat(at), **usual | terms)

    def routine(self, kind, at="10:00", **terms):
        with self.app.transaction() as tx:
            return managing.create(tx, self.owner, self.terms(kind, at, **terms))

    def manage(self, action, routine, *arguments, by=None):
        with self.app.transaction() as tx:
            return action(tx, by or self.partner, tx.session.get_one(Routine, routine.id), *arguments)

    def end(self, how, routine):
        """Each way in which a routine loses the right to act."""
        if how in ("revoked", "paused"):
            return self.manage(managing.revoke if how == "revoked" else managing.pause, routine)
        if how == "expired":
            return self.update(routine.permission, until=self.app.clock())
        with self.app.transaction() as tx:
            owner = tx.session.get_one(User, self.owner.id)
            if how == "owner_removed":
                return remove_user(tx.session, owner, tx.now)
            return change_role(tx.session, owner, "staff")

    def visited(self, customer_id, status="booked", **ago):
        """A cleaning that ended so long ago: a day, unless told."""
        with self.app.transaction() as tx:
            ours, end = {"business_id": self.business.id}, tx.now - timedelta(**ago or {"days": 1})
            times = {"starts_at": end - timedelta(minutes=30), "ends_at": end}
            ids = {key: entry.id for (_, key), entry in catalog(tx.session, self.business).items()}
            visit = Appointment(**ours, **times, customer_id=customer_id, status=status, source="staff")
            visit.created_at = visit.placed_at = end - timedelta(days=7)
            visit.parts = [AppointmentPart(**ours, **times, service_id=ids["cleaning"], person_id=ids["ana"])]
            tx.session.add(visit)
        return visit

    def away_during(self, visit):
        """Its person is reported absent, just as it starts."""
        plan = AbsencePlan(person="ana", person_name="", start=visit.starts_at, end=visit.ends_at, offers=[])
        now, self.app.clock.now = self.app.clock.now, visit.starts_at
        with self.app.transaction() as tx:
            carry_out_absence(self.app, tx, self.business, plan, None)
        self.app.clock.now = now

    def visitors(self, count, **where):
        customers = [self.writer(f"Visitor {number}", **where) for number in range(count)]
        for customer_id in customers:
            self.visited(customer_id)
        return customers

    def lapsed(self, name="Maria", days=200, answer="given", **where):
        customer_id = self.writer(name, **where)
        self.visited(customer_id, days=days)
        if answer:
            self.consent(customer_id, answer)
        return customer_id

    def consent(self, customer_id, answer):
        with self.app.transaction() as tx:
            record_consent(tx, tx.session.get_one(Customer, customer_id), answer, user=self.owner)

    def tick(self, when=None, jobs=("run_routine", "deliver")):
        """A sweep, and then the jobs with these names that are not delayed."""
        if when:
            self.app.clock.now = self.at(when)
        review_notices(self.app, self.business)
        watch_routines(self.app, self.business)
        resume_deliveries(self.app, self.business)
        self.work(*jobs)

    def work(self, *names):
        queue = self.app.queue.jobs
        while job := next((job for job in queue if job.name in names and not job.delay), None):
            queue.remove(job)
            HANDLERS[job.name](self.worker, job.subject)

    @property
    def runs(self):
        return self.rows(Run)

    @property
    def delivered(self):
        return self.rows(Message, direction="out", status="sent")

    def outcomes(self, run=None):
        """By customer, in the last run: "messaged", or why not."""
        contacts = self.rows(RoutineContact, run_id=(run or self.runs[-1]).id)
        return {contact.customer_id: contact.reason or contact.outcome for contact in contacts}


def link_telegram(practice, telegram, count=2):
    """Makes the team that large. Returns their Telegram ids."""
    for number in range(count - 2):
        add_login(practice.app, practice.business, f"staff{number}@example.com")
    ids = []
    for user in practice.rows(User):
        ids.append(str(6000 + user.id))
        telegram.inbound("hello", 6000 + user.id)
        with practice.app.transaction() as tx:
            preferences = preferences_of(tx.session, user)
            preferences.telegram_id = ids[-1]
            tx.session.add(preferences)
    return ids
