"""Export PyTorch models to MLIR, for the benchmarks on models.

    pip install torch transformers torch-mlir
    python benchmarks/export_models.py [OUTDIR] [NAME ...]

It does not need eqopt, so it may run in an environment of its own. Weights are random, and nothing
is downloaded. TOSA is taken before the exporter's own clean-up, and linalg after it. The files are
in the generic form, which travels between MLIR versions.
"""

from __future__ import annotations

import argparse
import importlib.util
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
_BLOB = re.compile(r'^ +"?([^\s"]+)"?: "0x[0-9A-F]{8}([0-9A-F]*)"', re.M)  # alignment, then data
_VECTOR = re.compile(r'dense_resource<"?([^>"]+)"?>(?= : tensor<\d+x[fi]\d\d>)')
_SKIPPED = 3  # the exit status
_PACKAGES = {"torch": "torch", "transformers": "transformers", "torch_mlir": "torch-mlir"}

DEFAULT_FOLDER = Path(__file__).resolve().parents[1] / "build" / "models"

Model = tuple[Any, Any]  # a module and an input for it


def _transformers(
    kind: str, tokens: int = 0, pixels: int = 224, **sizes: Any
) -> Callable[[], Model]:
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

        image = torch.randn(1, 3, pixels, pixels)
        example = torch.randint(100, (1, tokens)) if tokens else image
        return FirstOutput(), example

    return build


def _layers(count: int, width: int, heads: int, inner: int) -> dict[str, int]:
    names = ("num_hidden_layers", "hidden_size", "num_attention_heads", "intermediate_size")
    return dict(zip(names, (count, width, heads, inner)))


_RESNET = _transformers(
    "resnet", layer_type="basic", depths=[2] * 4, hidden_sizes=[64, 128, 256, 512]
)
_BERT = _transformers("bert", 128, **_layers(4, 256, 4, 1024))
_MOBILEVIT = _transformers(
    "mobilevit",
    pixels=256,
    hidden_sizes=[64, 80, 96],
    neck_hidden_sizes=[16, 16, 24, 48, 64, 80, 320],
    expand_ratio=2.0,
)

MODELS = {
    "resnet18.tosa": _RESNET,
    "resnet18.linalg": _RESNET,
    "mobilenet_v2.tosa": _transformers("mobilenet_v2", tf_padding=False),
    "bert_mini.tosa": _BERT,
    "bert_mini.linalg": _BERT,
    "gpt2_4l.tosa": _transformers("gpt2", 64, n_layer=4, n_embd=256, n_head=4),
    "llama_4l.tosa": _transformers("llama", 64, num_key_value_heads=2, **_layers(4, 256, 4, 688)),
    "vit_tiny.tosa": _transformers("vit", **_layers(12, 192, 3, 768)),
    "convnext_atto.tosa": _transformers(
        "convnext", hidden_sizes=[40, 80, 160, 320], depths=[2, 2, 6, 2]
    ),
    "mobilevit_xxs.tosa": _MOBILEVIT,
    "mobilevit_xxs.linalg": _MOBILEVIT,
    "swin_6l.linalg": _transformers("swin", depths=[2, 2, 2], num_heads=[3, 6, 12]),
}


def export(name: str, keep_weights: bool) -> str:
    import torch
    from torch_mlir import fx
    from torch_mlir.passmanager import PassManager

    torch.manual_seed(0)
    model, example = MODELS[name]()
    for part in model.modules():  # the importer finds only buffers that are in the state
        part._non_persistent_buffers_set.clear()
        if hasattr(part, "relative_position_index"):  # and cannot index with one, as Swin does
            part.register_buffer("looked_up", part().detach())
            part.forward = lambda part=part: part.looked_up
    for values in model.state_dict().values():  # fresh gains and biases are 1 and 0, and would fold
        if values.dim() == 1 and values.is_floating_point():
            values.uniform_(0.5, 1.5)
    is_tosa = name.endswith(".tosa")
    level = "torch" if is_tosa else "linalg-on-tensors"
    module = fx.export_and_import(model.eval(), example, output_type=level)
    for passes in _TO_TOSA if is_tosa else ():
        PassManager.parse(f"builtin.module({passes})", module.context).run(module.operation)
        _remove_dead_ops(module)
    text: str = module.operation.get_asm(print_generic_op_form=True)
    return text if keep_weights else _without_weights(text)


def _without_weights(text: str) -> str:
    """A resource keeps its name without its data, so different weights stay different.

    Vectors keep their values, since MLIR's own passes move a transpose only into those they see.
    """
    data = dict(_BLOB.findall(text))
    return _VECTOR.sub(lambda name: f'dense<"0x{data[name[1]]}">', _BLOBS.sub("\n", text))


def _remove_dead_ops(module: Any) -> None:
    """By hand, because MLIR's passes that do so also fold."""
    for function in module.body.operations:
        for op in reversed(list(function.regions[0].blocks[0].operations)):
            if len(op.results) and not any(list(result.uses) for result in op.results):
                op.operation.erase()


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", metavar="OUTDIR", nargs="?", type=Path, default=DEFAULT_FOLDER)
    parser.add_argument("names", metavar="NAME", nargs="*", help=", ".join(MODELS))
    parser.add_argument("--weights", action="store_true", help="keep the weights' data")
    parser.add_argument("--missing", action="store_true", help="only those that OUTDIR lacks")
    arguments = parser.parse_args(argv)
    stems = {name: (name, name.partition(".")[0]) for name in MODELS}
    if unknown := set(arguments.names).difference(*stems.values()):
        parser.error(f"unknown model: {', '.join(sorted(unknown))}")
    paths = {
        name: arguments.folder / f"{name}.mlir"
        for name in MODELS
        if not arguments.names or not set(arguments.names).isdisjoint(stems[name])
    }
    paths = {name: at for name, at in paths.items() if not (arguments.missing and at.exists())}
    lacking = [name for module, name in _PACKAGES.items() if not importlib.util.find_spec(module)]
    if paths and lacking:
        print(f"Skipped: {len(paths)} models. They need `pip install {' '.join(lacking)}`.")
        return _SKIPPED
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for number, (name, path) in enumerate(paths.items(), start=1):
        print(f"[{number}/{len(paths)}] exporting {path}", file=sys.stderr, flush=True)
        partial = path.with_suffix(".partial")
        partial.write_text(export(name, arguments.weights))
        partial.replace(path)
    return 0


if __name__ == "__main__":
    sys.exit(main())
