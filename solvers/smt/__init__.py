"""The algebra's Z3 side: is there a value for each variable that makes a term true?"""

from .portfolio import Answer as Answer
from .portfolio import find_model as find_model
