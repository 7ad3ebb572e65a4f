"""Five ordinary PyTorch loops, on seeded random weights. The argument names one."""

import sys
from typing import Any

import torch
from steps import serve


def bytes_of(tensor: Any) -> bytes:
    return bytes(tensor.detach().float().cpu().numpy().tobytes())


def resnet(batch: int) -> tuple[Any, Any]:
    from torchvision.models import resnet50

    with torch.device("cuda"):
        return resnet50(), torch.randn(batch, 3, 224, 224)


def resnet_graph() -> None:
    model, images = resnet(1)
    model, images = model.eval().half().to(memory_format=torch.channels_last), images.half()
    graph = torch.cuda.CUDAGraph()
    with torch.no_grad():
        with torch.cuda.stream(torch.cuda.Stream()):
            torch.cuda.synchronize()
            model(images)
        with torch.cuda.graph(graph):
            scores = model(images)

    def step() -> None:
        graph.replay()
        torch.cuda.synchronize()

    serve(step, 150, lambda: bytes_of(scores))


def resnet_inference() -> None:
    model, images = resnet(64)
    model.eval()
    with torch.no_grad():
        serve(lambda: model(images).argmax(1).cpu(), 12, lambda: bytes_of(model(images)))


def resnet_training() -> None:
    model, images = resnet(64)
    labels = torch.randint(1000, (64,), device="cuda")
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-4, momentum=0.9)

    def step() -> None:
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(model(images), labels)
        loss.backward()
        optimizer.step()
        loss.item()

    serve(step, 5, lambda: bytes_of(model.fc.weight))


def full_queue() -> None:
    """A step is one product. Nothing waits, so once the queue is full each launch has to."""
    left, right = torch.randn(2, 6144, 6144, dtype=torch.bfloat16, device="cuda")
    product = torch.empty_like(left)
    serve(
        lambda: torch.mm(left, right, out=product),
        250,
        lambda: bytes_of(product),
        lead_in=1120,
        drain=torch.cuda.synchronize,
    )


def gpt2() -> None:
    """A step is one token."""
    from transformers import GPT2Config, GPT2LMHeadModel

    with torch.device("cuda"):
        model = GPT2LMHeadModel(GPT2Config()).eval()
    tokens, cache = [0], None

    def step() -> None:
        nonlocal cache
        past = cache if len(tokens) % 64 else None
        answer = model(
            torch.tensor([tokens[-1:]], device="cuda"), past_key_values=past, use_cache=True
        )
        cache = answer.past_key_values
        tokens.append(answer.logits[0, -1].argmax().item())

    with torch.no_grad():
        serve(step, 30, lambda: str(tokens).encode())


if __name__ == "__main__":
    torch.manual_seed(0)
    torch.backends.cudnn.deterministic = True
    loops = (resnet_graph, resnet_inference, resnet_training, full_queue, gpt2)
    {loop.__name__: loop for loop in loops}[sys.argv[1]]()
