"""`cukiln.jax.op`. XLA starts threads, which the tests that fork must not meet, so it gets a process of its own."""

from support import ROOT, python, with_driver


def test_xla_launches_a_kernel_under_jit_vmap_and_grad():
    code = f"sys.path.insert(0, {str(ROOT / 'tests')!r})\nfrom python.jax_checks import check_all\ncheck_all()\nprint('done')"
    assert python(code, env={**with_driver(), "JAX_PLATFORMS": "cpu"}).stdout == "done\n"
