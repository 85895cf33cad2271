from . import fitting as fitting
from . import scoring as scoring
from . import tables as tables
