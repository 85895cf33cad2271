"""Robots and stray dates, either of which would distort a model."""

import numpy as np
from numpy.typing import NDArray

from queryzoo.logs.columnar import Mask, changes
from queryzoo.logs.rows import Rows

HOUR, DAY, YEAR = 3600, 86_400, 31_557_600
PACES = ((300, HOUR), (1000, DAY))  # More requests than a person makes in so many seconds.
CLOCKWORK = 100  # Requests from which an even beat, or a day without rest, shows a machine.


def robots(rows: Rows) -> Mask:
    """For each user, whether it searches faster than a person can, never rests, or keeps an even beat."""
    request = changes(rows.user.codes, rows.time, rows.query.codes) & ~np.isnan(rows.time)
    user, time = rows.user.codes[request], rows.time[request]
    users = rows.user.codes.max(initial=-1) + 1
    requests = np.bincount(user, minlength=users)
    busy = (requests >= CLOCKWORK)[user]
    user, time = user[busy], time[busy]
    robot = np.zeros(users, bool)
    for count, seconds in PACES:
        robot[user[count:][(user[count:] == user[:-count]) & (time[count:] - time[:-count] < seconds)]] = True

    gap = np.diff(time, prepend=0)
    awake = np.flatnonzero(changes(user) | (gap > HOUR))
    last = np.append(awake, len(user))[1:] - 1
    robot[user[awake][(time[last] - time[awake] > DAY) & (last - awake >= CLOCKWORK)]] = True

    # Longer beats than an hour come from times that were rounded to the day.
    even = (np.abs(np.diff(gap, prepend=0)) <= gap / 20) & (gap > 0) & (gap <= HOUR)
    robot |= np.bincount(user[even], minlength=users) > 0.9 * requests

    # Robots are the exception. Where half the users look so, the times come from a batch job or a generator.
    return robot & (2 * robot.sum() < users)


def stray(time: NDArray[np.float64]) -> Mask:
    """Times from an unset clock, and the few that a long silence parts from all the rest."""
    unset = (time < YEAR) & (np.mean(time > 20 * YEAR) > 0.1 if len(time) else False)
    day = np.sort(time[~unset & ~np.isnan(time)])
    if len(day) < 4:
        return unset
    few = max(1, len(day) // 50)
    silence = max(30 * DAY, day[-1 - few] - day[few])
    early, late = (np.flatnonzero(np.abs(np.diff(end[: few + 1])) > silence) for end in (day, day[::-1]))
    return unset | (time < day[early.max(initial=-1) + 1]) | (time > day[-2 - late.max(initial=-1)])
