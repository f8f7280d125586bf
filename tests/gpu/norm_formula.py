"""What the norms compute."""


def normalised(x, gamma, beta, is_rms, epsilon=1e-5):
    x = x if is_rms else x - x.mean(-1, keepdim=True)
    return x * (x.square().mean(-1, keepdim=True) + epsilon).rsqrt() * gamma + (0 if beta is None else beta)
