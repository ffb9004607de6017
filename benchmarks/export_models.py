"""Export PyTorch models to TOSA as the corpus was made: before the exporter's own clean-up.

    pip install torch torchvision transformers torch-mlir
    python benchmarks/export_models.py OUTDIR [NAME ...]

Weights are random, so nothing is downloaded. The files are in the generic form, which travels
between MLIR versions. They have the corpus's architectures, but are not its bytes: sizes are those
below, and other releases of these libraries trace other graphs.
"""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

# torch-mlir's pipeline to TOSA, less its canonicalisation and layout passes.
_TO_TOSA = (
    "func.func(convert-torch-to-tosa), torch-func-backend-type-conversion",
    "func.func(torch-finalizing-backend-type-conversion)",
)
_BLOBS = re.compile(r"\n\{-#\n.*#-\}\n?", re.S)

Model = tuple[Any, Any]  # a module and an input for it


def _torchvision(name: str) -> Callable[[], Model]:
    def build() -> Model:
        import torch
        import torchvision

        return getattr(torchvision.models, name)(), torch.randn(1, 3, 224, 224)

    return build


def _transformers(kind: str, tokens: int = 0, **sizes: Any) -> Callable[[], Model]:
    def build() -> Model:
        import torch
        import transformers

        class FirstOutput(torch.nn.Module):
            def __init__(self) -> None:
                super().__init__()
                config = transformers.AutoConfig.for_model(kind, use_cache=False, **sizes)
                self.model = transformers.AutoModel.from_config(config, attn_implementation="eager")

            def forward(self, x: Any) -> Any:
                return self.model(x)[0]

        example = torch.randint(100, (1, tokens)) if tokens else torch.randn(1, 3, 224, 224)
        return FirstOutput(), example

    return build


def _layers(count: int, width: int, heads: int, inner: int) -> dict[str, int]:
    names = ("num_hidden_layers", "hidden_size", "num_attention_heads", "intermediate_size")
    return dict(zip(names, (count, width, heads, inner)))


MODELS = {
    "resnet18": _torchvision("resnet18"),
    "mobilenet_v2": _torchvision("mobilenet_v2"),
    "mobilenet_v3_small": _torchvision("mobilenet_v3_small"),
    "bert_mini": _transformers("bert", 128, **_layers(4, 256, 4, 1024)),
    "bert_tiny": _transformers("bert", 16, vocab_size=128, **_layers(2, 32, 4, 128)),
    "gpt2_4l": _transformers("gpt2", 64, n_layer=4, n_embd=256, n_head=4),
    "llama_4l": _transformers("llama", 64, num_key_value_heads=2, **_layers(4, 256, 4, 688)),
    "vit_tiny": _transformers("vit", **_layers(12, 192, 3, 768)),
    "convnext_atto": _transformers(
        "convnext", hidden_sizes=[40, 80, 160, 320], depths=[2, 2, 6, 2]
    ),
}


def export(name: str, keep_weights: bool) -> str:
    import torch
    from torch_mlir import fx
    from torch_mlir.passmanager import PassManager

    torch.manual_seed(0)
    model, example = MODELS[name]()
    for part in model.modules():  # the importer finds only buffers that are in the state
        part._non_persistent_buffers_set.clear()
    module = fx.export_and_import(model.eval(), example, output_type="torch")
    for passes in _TO_TOSA:
        PassManager.parse(f"builtin.module({passes})", module.context).run(module.operation)
        _remove_dead_ops(module)
    text: str = module.operation.get_asm(print_generic_op_form=True)
    # A resource keeps its name without its data, so different weights stay different.
    return text if keep_weights else _BLOBS.sub("\n", text)


def _remove_dead_ops(module: Any) -> None:
    """By hand, because MLIR's passes that do so also fold."""
    for function in module.body.operations:
        for op in reversed(list(function.regions[0].blocks[0].operations)):
            if len(op.results) and not any(list(result.uses) for result in op.results):
                op.operation.erase()


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", metavar="OUTDIR", type=Path)
    parser.add_argument("names", metavar="NAME", nargs="*", help=", ".join(MODELS))
    parser.add_argument("--weights", action="store_true", help="keep the weights' data")
    arguments = parser.parse_args(argv)
    if unknown := set(arguments.names) - MODELS.keys():
        parser.error(f"unknown model: {', '.join(sorted(unknown))}")
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for name in arguments.names or MODELS:
        path = arguments.folder / f"{name}.tosa.mlir"
        path.write_text(export(name, arguments.weights))
        print(path)
    return 0


if __name__ == "__main__":
    sys.exit(main())
