"""Right programs on real frameworks, with random weights and synthetic data.

    python benchmarks/races/workloads.py NAME [--steps N]

The timed ones print their median step as JSON, and the others print `ok`. Start `resnet_ddp` with
`torchrun --standalone --nproc-per-node 1`. Each imports only the framework that it uses.
"""

import argparse
import json
import math
import statistics
import tempfile
import time
from collections.abc import Callable
from typing import Any

WARM_UP_STEPS = 2
VOCABULARY = 512


def resnet_ddp(device: str) -> None:
    import torch
    import torchvision

    torch.manual_seed(0)
    on_gpu = device == "cuda"
    if on_gpu:
        torch.cuda.set_device(0)
    torch.distributed.init_process_group("nccl" if on_gpu else "gloo")
    data = torch.utils.data.TensorDataset(torch.randn(48, 3, 64, 64), torch.randint(10, (48,)))
    loader = torch.utils.data.DataLoader(data, batch_size=8, num_workers=2, pin_memory=on_gpu)
    network = torchvision.models.resnet18(num_classes=10).to(device)
    model = torch.nn.parallel.DistributedDataParallel(network)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
    scaler = torch.amp.GradScaler(device, init_scale=256)
    losses = []
    for images, labels in loader:
        images, labels = images.to(device, non_blocking=True), labels.to(device, non_blocking=True)
        optimizer.zero_grad()
        with torch.autocast(device):
            loss = torch.nn.functional.cross_entropy(model(images), labels)
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
        losses.append(loss.detach())
    total = torch.stack(losses).sum()
    torch.distributed.all_reduce(total)
    assert len(losses) == 6
    assert math.isfinite(total.item())
    torch.distributed.destroy_process_group()


def small_network() -> Any:
    import torch

    torch.manual_seed(0)
    nn = torch.nn
    return nn.Sequential(nn.Linear(64, 128), nn.GELU(), nn.Linear(128, 1))


def compiled(device: str) -> None:
    import torch

    for mode in ("default", "reduce-overhead"):
        torch.compiler.reset()
        network = small_network().to(device)
        model = torch.compile(network, mode=mode)
        optimizer = torch.optim.SGD(network.parameters(), lr=0.01)
        inputs = torch.randn(32, 64, device=device)
        losses = []
        for _ in range(6):  # With graphs, the steps warm up, capture and then replay.
            torch.compiler.cudagraph_mark_step_begin()
            optimizer.zero_grad()
            loss = (model(inputs) - 1).square().mean()
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
        assert losses[-1] < losses[0], losses


def tiny_gpt2() -> Any:
    import transformers

    transformers.set_seed(0)
    sizes = {"vocab_size": VOCABULARY, "n_positions": 64, "n_embd": 128, "n_layer": 2, "n_head": 2}
    config = transformers.GPT2Config(**sizes, bos_token_id=0, eos_token_id=0, pad_token_id=0)
    return transformers.GPT2LMHeadModel(config)


def trainer(device: str) -> None:
    import torch
    import transformers

    model = tiny_gpt2()
    data = [{"input_ids": row, "labels": row} for row in torch.randint(1, VOCABULARY, (48, 32))]
    with tempfile.TemporaryDirectory() as folder:
        arguments = transformers.TrainingArguments(
            output_dir=folder,
            max_steps=6,
            per_device_train_batch_size=8,
            bf16=device == "cuda",
            use_cpu=device == "cpu",
            logging_steps=2,
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
        )
        run = transformers.Trainer(model, arguments, train_dataset=data, eval_dataset=data[:8])
        assert math.isfinite(run.train().training_loss)
        assert math.isfinite(run.evaluate()["eval_loss"])


def generate(device: str) -> None:
    import torch

    model = tiny_gpt2().to(device).eval()
    prompt = torch.randint(1, VOCABULARY, (2, 8), device=device)
    common = {"attention_mask": torch.ones_like(prompt), "min_new_tokens": 8, "max_new_tokens": 8}
    greedy = model.generate(prompt, **common)
    assert torch.equal(greedy, model.generate(prompt, **common))
    assert model.generate(prompt, do_sample=True, top_k=20, **common).shape == (2, 16)
    assert model.generate(prompt, num_beams=2, **common).shape == (2, 16)


def with_lightning(device: str) -> None:
    import lightning  # type: ignore[import-not-found]
    import torch
    from lightning.fabric.plugins import environments  # type: ignore[import-not-found]

    class Regression(lightning.LightningModule):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.network = small_network()

        def training_step(self, batch: Any) -> Any:
            loss = torch.nn.functional.mse_loss(self.network(batch[0]), batch[1])
            self.log("loss", loss, on_epoch=True)
            return loss

        def configure_optimizers(self) -> Any:
            return torch.optim.AdamW(self.parameters())

    model = Regression()
    data = torch.utils.data.TensorDataset(torch.randn(64, 64), torch.ones(64, 1))
    loader = torch.utils.data.DataLoader(data, 16, num_workers=1, pin_memory=device == "cuda")
    run = lightning.Trainer(
        accelerator=device,
        devices=1,
        # Left to itself, Lightning starts MPI to look for a cluster.
        plugins=[environments.LightningEnvironment()],
        max_epochs=2,
        precision="bf16-mixed",
        gradient_clip_val=1.0,
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    run.fit(model, loader)
    assert run.global_step == 8
    assert math.isfinite(run.callback_metrics["loss"].item())


def with_jax(device: str) -> None:
    import jax
    import numpy as np

    jax.config.update("jax_platforms", device)

    def loss_of(weights: Any, inputs: Any) -> Any:
        return ((jax.numpy.tanh(inputs @ weights[0]) @ weights[1] - 1) ** 2).mean()

    def step(weights: Any, inputs: Any) -> Any:
        loss, slopes = jax.value_and_grad(loss_of)(weights, inputs)
        return jax.tree.map(lambda weight, slope: weight - 0.01 * slope, weights, slopes), loss

    random = np.random.default_rng(0)
    shapes = (64, 128), (128, 1), (32, 64)
    *weights, inputs = (0.1 * random.standard_normal(shape, np.float32) for shape in shapes)
    weights = jax.device_put(weights)
    jitted, losses = jax.jit(step, donate_argnums=0), []
    for _ in range(10):
        weights, loss = jitted(weights, jax.device_put(inputs))
        losses.append(loss)
    losses = jax.device_get(losses)
    assert losses[-1] < losses[0], losses


def with_cupy(_: str) -> None:
    import cupy
    import numpy as np

    random = np.random.default_rng(0)
    matrices = random.standard_normal((2, 128, 128)) + 64 * np.eye(128)
    streams = [cupy.cuda.Stream(non_blocking=True) for _ in matrices]
    results = []
    for stream, matrix in zip(streams, matrices, strict=True):
        with stream:
            results.append(cupy.sort((cupy.asarray(matrix) @ cupy.asarray(matrix)).sum(axis=0)))
    for stream, matrix, result in zip(streams, matrices, results, strict=True):
        cupy.cuda.get_current_stream().wait_event(stream.record())
        assert np.allclose(result.get(), np.sort((matrix @ matrix).sum(axis=0)))
    system, signal = cupy.asarray(matrices[0]), cupy.asarray(matrices[1, 0])
    assert np.allclose((system @ cupy.linalg.solve(system, signal)).get(), matrices[1, 0])
    assert np.allclose(cupy.fft.fft(signal).get(), np.fft.fft(matrices[1, 0]))


def resnet_step(device: str) -> Callable[[], object]:
    """Returns a step of ResNet-50's training, on a batch of 16."""
    import torch
    import torchvision

    torch.manual_seed(0)
    with torch.device(device):
        model = torchvision.models.resnet50()
        images, labels = torch.randn(16, 3, 224, 224), torch.randint(1000, (16,))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.001, momentum=0.9)

    def step() -> object:
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(model(images), labels)
        loss.backward()
        optimizer.step()
        return loss.item()

    return step


def gpt2_step(device: str) -> Callable[[], object]:
    """Returns a step of GPT-2 small's decoding, which makes one token."""
    import torch
    import transformers

    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    with torch.device(device):
        model = transformers.GPT2LMHeadModel(transformers.GPT2Config()).eval()
        tokens = torch.randint(VOCABULARY, (1, 1))
    cache = None

    def step() -> object:
        nonlocal tokens, cache
        output = model(tokens, past_key_values=cache, use_cache=True)
        tokens, cache = output.logits[:, -1:].argmax(dim=-1), output.past_key_values
        return tokens.item()

    return step


def times_of(step: Callable[[], object], steps: int) -> list[float]:
    """A step ends by reading a value, and so waits for the GPU."""
    times_ms = []
    for _ in range(WARM_UP_STEPS + steps):
        began = time.perf_counter()
        step()
        times_ms.append(1000 * (time.perf_counter() - began))
    return times_ms[WARM_UP_STEPS:]


CHECKED: dict[str, Callable[[str], None]] = {
    "resnet_ddp": resnet_ddp,
    "compile": compiled,
    "trainer": trainer,
    "generate": generate,
    "lightning": with_lightning,
    "jax": with_jax,
    "cupy": with_cupy,
}
TIMED = {"resnet_step": resnet_step, "gpt2_step": gpt2_step}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=[*CHECKED, *TIMED])
    parser.add_argument("--steps", type=int, default=20, help="how many steps to time")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    options = parser.parse_args()
    if options.name in TIMED:
        each = [round(ms, 2) for ms in times_of(TIMED[options.name](options.device), options.steps)]
        print(json.dumps({"step_ms": round(statistics.median(each), 3), "each_ms": each}))
    else:
        CHECKED[options.name](options.device)
        print("ok")


if __name__ == "__main__":
    main()
