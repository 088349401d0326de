"""Compress a text under a language model, decode it again, and compare the model's loss with the real size.

    pip install torch "transformers>=5.27"
    python examples/language_model.py corpora/english.txt

The decoder must compute exactly the logits that the encoder did. So both run the model in the same way, a token
at a time on one thread. Another CPU or another release of torch may round differently, and then decoding
raises CorruptDataError.
"""

import argparse
import lzma
import math
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import shannoncode as sc

MODEL = "distilbert/distilgpt2"


class Predictor:
    """From the tokens so far to a model of the next. It keeps the attention cache, so each serves one pass."""

    def __init__(self, network: Any) -> None:
        self.network, self.cache = network, None
        self.logits = torch.empty(0)
        self.loss_nats = 0.0

    def score(self, token: int) -> None:
        """Add the training loss of the last prediction, as torch works it out."""
        self.loss_nats += torch.nn.functional.cross_entropy(self.logits, torch.tensor(token)).item()

    def __call__(self, tokens: list[int]) -> sc.models.Categorical:
        window = self.network.config.max_position_embeddings
        if tokens:
            self.score(tokens[-1])
        fresh = tokens[-1:] or [self.network.config.bos_token_id]
        if self.cache is not None and self.cache.get_seq_length() == window:
            self.cache, fresh = None, tokens[-window // 2 :]  # start again from the later half
        output = self.network(torch.tensor([fresh]), cache=self.cache, logits_to_keep=1)
        self.cache, self.logits = output.cache, output.logits[0, -1]
        return sc.models.Categorical.from_logits(self.logits)


@torch.inference_mode()
def main() -> None:
    parser = argparse.ArgumentParser(description=f"Compress a UTF-8 text under {MODEL}, and decode it again.")
    parser.add_argument("file", type=Path)
    parser.add_argument("--characters", type=int, default=8000, help="how much of it to use (default: 8000)")
    arguments = parser.parse_args()
    try:
        text = arguments.file.read_bytes().decode()[: arguments.characters]
    except (OSError, UnicodeDecodeError) as error:
        parser.error(f"cannot read {arguments.file} as UTF-8 text: {error}")
    if not text:
        parser.error(f"there is no text to compress in {arguments.file}")

    torch.set_num_threads(1)
    tokenizer, network = AutoTokenizer.from_pretrained(MODEL), AutoModelForCausalLM.from_pretrained(MODEL).eval()
    tokens = tokenizer.encode(text, verbose=False)

    predictor = Predictor(network)
    message = sc.encode(tokens, predictor)
    predictor.score(tokens[-1])
    decoded = tokenizer.decode(sc.decode(message, Predictor(network)), clean_up_tokenization_spaces=False)
    if decoded != text:
        raise SystemExit("the tokenizer did not give the text back")

    size = len(text.encode())
    print(f"{size:,} bytes of text in {len(tokens):,} tokens, decoded exactly")
    print(f"loss: {predictor.loss_nats / len(tokens):.4f} nats a token")
    for name, length in (
        ("the loss, as a size", predictor.loss_nats / math.log(2) / 8),
        ("the message", len(message)),
        ("xz", len(lzma.compress(text.encode()))),
    ):
        print(f"{name:20}{length:9,.1f} bytes {8 * length / size:6.3f} bits a byte")


if __name__ == "__main__":
    main()
