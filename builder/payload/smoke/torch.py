"""Checks that PyTorch trains, saves and loads a model, and exchanges arrays with numpy."""

import torch


def expect(what: str, actual: object, wanted: object) -> None:
    if actual != wanted:
        raise SystemExit("{}: got {!r}, expected {!r}".format(what, actual, wanted))
    print("{}: {}".format(what, actual))


expect("10 + 32", int((torch.tensor(10) + torch.tensor(32)).numpy()), 42)
expect("Built for CUDA", torch.version.cuda is not None, True)

inputs = torch.linspace(-1, 1, 32).reshape(-1, 1)
model = torch.nn.Linear(1, 1)
optimizer = torch.optim.SGD(model.parameters(), 0.2)
for _ in range(60):
    optimizer.zero_grad()
    torch.nn.functional.mse_loss(model(inputs), 2 * inputs + 1).backward()
    optimizer.step()
torch.save(model.state_dict(), "model.pt")
loaded = torch.nn.Linear(1, 1)
loaded.load_state_dict(torch.load("model.pt"))
expect("Trained, 2 * 3 + 1", round(loaded(torch.tensor([3.0])).item()), 7)
