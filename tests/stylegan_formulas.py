"""What StyleGAN2's operators compute."""

import torch


def bias_act_reference(x, bias, refer, act, grad, alpha, scale):
    u = x.double() + (0 if bias is None else bias.double().view(-1, *[1] * (x.ndim - 2)))
    alpha, scale = torch.tensor([alpha, scale]).tolist()
    if grad == 2 and act in (1, 3):
        return u * 0
    gate = u if grad == 0 else u * 0 if refer is None else refer
    return (torch.where(gate > 0, u, u * alpha) if act == 3 else u) * scale


def leaky_reference(x, bias, slope=0.2, scale=2**0.5):
    slope, scale = torch.tensor([slope, scale]).tolist()
    return torch.nn.functional.leaky_relu(x + bias.view(-1, *[1] * (x.ndim - 2)), slope) * scale


def upfirdn_reference(x, kernel, up, down, pad):
    batch, channels, height, width = x.shape
    spread = x.new_zeros(batch * channels, 1, height * up[1], width * up[0])
    spread[:, 0, :: up[1], :: up[0]] = x.flatten(0, 1)
    y = torch.nn.functional.conv2d(
        torch.nn.functional.pad(spread, pad), kernel.flip(0, 1)[None, None], stride=down[::-1]
    )
    return y.view(batch, channels, *y.shape[2:])
