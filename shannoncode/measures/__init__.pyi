from . import arrays as arrays  # internal
from . import categories as categories  # internal
from . import checks as checks  # internal
from . import continuous as continuous
from . import inputs as inputs  # internal
from . import kernels as kernels  # internal
from . import neighbours as neighbours  # internal
from . import softmax as softmax  # internal
from .counts import entropy_of_counts as entropy_of_counts
from .discrete import binary_entropy as binary_entropy
from .discrete import cross_entropy as cross_entropy
from .discrete import entropy as entropy
from .discrete import information as information
from .discrete import js_divergence as js_divergence
from .discrete import kl_divergence as kl_divergence
from .distribution import Distribution as Distribution
from .joint import conditional_entropy as conditional_entropy
from .joint import information_gain as information_gain
from .joint import joint_entropy as joint_entropy
from .joint import mutual_information as mutual_information
from .renyi import renyi_entropy as renyi_entropy
from .units import unit_name as unit_name
