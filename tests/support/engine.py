"""Ask the engine in this process, with an environment and a clock of the test's choosing."""

import os
import time

from router.front.hosts import load_host
from router.front.request import Caller, Clock, Request
from router.transports.answer import answer

HOST = load_host()


def environment_of(variables):
    return lambda name: variables.get(name, "")


def clock_at(now):
    """With no deadline, so that a busy machine can't fail a test."""
    return Clock(now, time.monotonic, time.monotonic())


def respond(event, data, now, variables=os.environ, ask_host=None):
    return answer(HOST, event, data, environment_of(variables), clock_at(now), ask_host)


def request_for(project, variables=os.environ):
    environment = environment_of(variables)
    return Request(Caller(), HOST.folders(str(project), environment), environment, clock_at(time.time()))
