from .per_symbol.categorical import Categorical as Categorical
from .per_symbol.quantised import Gaussian as Gaussian
from .per_symbol.quantised import Laplace as Laplace
from .trained.byte_model import ByteModel as ByteModel
from .trained.byte_model import train as train
from .trained.model_file import load as load
