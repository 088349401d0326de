from .categorical import Categorical as Categorical
from .model_file import load as load
from .quantised import Gaussian as Gaussian
from .quantised import Laplace as Laplace
from .trained import ByteModel as ByteModel
from .trained import train as train
