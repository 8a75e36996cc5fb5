"""Keeps a driver's topics and escalations with it when its agent is resumed, cleared or restarted."""

import time

from crossagent.model.participants import Driver
from crossagent.model.topics import Topic
from crossagent.pairing.call import Call
from crossagent.store import Store

_SILENT_DRIVER_SECONDS = 3600  # an agent with no pane cannot be looked at, so only its silence shows it gone


def adopt(call: Call, name: str | None = None) -> None:
    """Give the calling agent the topics of its earlier self, and the named topic if its driver has gone."""
    if call.caller.human:
        return
    store = call.store
    key = call.caller.key
    for owed in store.escalations.owed():
        if owed.driver.key != key and owed.driver.is_same_as(call.driver):
            _take_over(store, store.topics.get(owed.escalation.topic), call.driver)
    conversation = call.driver.conversation
    for topic in store.topics.open_in_conversation(conversation) if conversation else ():
        if topic.driver.key != key:
            _take_over(store, topic, call.driver)
    named = store.topics.get(name)
    if named and named.status == "open" and named.driver.key != key and may_inherit(call, named):
        _take_over(store, named, call.driver)


def may_inherit(call: Call, topic: Topic) -> bool:
    """Return whether the calling agent drives a topic, or may take the place of an agent that has gone."""
    driver = topic.driver
    if driver.human or driver.is_same_as(call.driver):
        return not driver.human
    if driver.address:
        return not call.look(driver.address)
    return time.time() - topic.active_at > _SILENT_DRIVER_SECONDS


def note_told(call: Call, escalation: str) -> None:
    """Record that the caller's present conversation knows of an escalation, so its decision may go there."""
    driver = call.driver
    with call.store.transaction():
        if (tracked := call.store.escalations.get(escalation)) and tracked.driver.key == driver.key:
            call.store.escalations.put(tracked.model_copy(update={"driver": driver}))


def _take_over(store: Store, seen: Topic | None, heir: Driver) -> None:
    """Give a topic, its rounds and its escalations to a new driver, unless another has taken it meanwhile."""
    with store.transaction():
        if not seen or not (topic := store.topics.get(seen.id)) or topic.driver.key != seen.driver.key:
            return
        store.topics.put(topic.model_copy(update={"driver": heir}))
        for round_ in store.rounds.of_topic(topic.id):
            if not round_.aside:
                store.rounds.put(round_.model_copy(update={"driver": heir.key}))
        for tracked in store.escalations.of_topic(topic.id):
            # A decision still belongs in the conversation that knows what it is about.
            last_told = tracked.driver.model_dump(include={"conversation", "called_at"})
            store.escalations.put(tracked.model_copy(update={"driver": heir.model_copy(update=last_told)}))
