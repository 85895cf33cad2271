from .grouping.group import Groups as Groups
from .grouping.group import group as group
from .logs.corpus import Corpus as Corpus
from .logs.log import Log as Log
from .logs.prepare import prepare as prepare
from .logs.read import read_log as read_log
from .zoo.errors import QueryzooError as QueryzooError
