"""Runs one thread of a kernel's PTX, so that two compilers can be compared with no GPU.

It has the instructions that scalar C++ compiles to, and any other is an error. All state spaces share one memory, and a
register holds its bits as an unsigned number. Arithmetic on floats always rounds to nearest, so a GPU's result may differ
in its last bits.
"""

import math
import operator
import re
import struct
from fractions import Fraction

import numpy as np

FLOATS = {"f16": np.float16, "f32": np.float32, "f64": np.float64}
TYPE = re.compile(r"[busf]\d+|bf16|pred")
FUNCTION = re.compile(
    r"\.(?:entry|func)\s+(?:\(([^)]*)\)\s*)?([\w$]+)\s*\(([^)]*)\)[^{;]*\{(.*?)\n\}\s*?\n(?=\s*(?:\.(?!reg|param|local)|\Z))",
    re.S,
)
VARIABLE = re.compile(
    r"\.(?:global|const|shared|local|param)\b.*?\.([busf]\d+)\s+([\w$]+)(?:\[(\d*)\])?(?:\s*=\s*(.*))?", re.S
)
STATEMENT = re.compile(r"[\s{}]*(?:([\w$]+):(?!:)|([^;]+);)")
OPERAND = re.compile(r"\{[^}]*\}|\([^)]*\)|[^,\s][^,]*")

COMPARISONS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
COMPARISONS |= {"lo": operator.lt, "ls": operator.le, "hi": operator.gt, "hs": operator.ge}
TO_INTEGER = {"rzi": np.trunc, "rni": np.rint, "rmi": np.floor, "rpi": np.ceil}


def quotient(a, b):
    return int(Fraction(a, b)) if isinstance(a, int) else a / b


def fused(a, b, c):
    rounded = a * b + c
    if not np.isfinite(rounded) or 0 in (a, b):
        return rounded
    return float(Fraction(float(a)) * Fraction(float(b)) + Fraction(float(c)))


#: The instructions whose operands and result all have one type.
ARITHMETIC = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": quotient,
    "rem": lambda a, b: a - b * quotient(a, b),
    "fma": fused,
    "neg": operator.neg,
    "abs": abs,
    "min": lambda a, b: b if a != a or b < a else a,
    "max": lambda a, b: b if a != a or b > a else a,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "not": operator.invert,
    "shl": lambda a, b: a << min(b, 64),
    "shr": lambda a, b: a >> min(b, 64),
    "popc": lambda a: a.bit_count(),
    "copysign": lambda a, b: np.copysign(b, a),
    "rcp": lambda a: 1 / a,
    "rsqrt": lambda a: 1 / np.sqrt(a),
    "sqrt": np.sqrt,
    "ex2": np.exp2,
    "lg2": np.log2,
    "sin": np.sin,
    "cos": np.cos,
    "tanh": np.tanh,
}


def width_of(type_):
    return 1 if type_ == "pred" else int(type_.lstrip("busf"))


def decode(bits, type_):
    width = width_of(type_)
    bits %= 1 << width
    if type_ == "bf16":
        return decode(bits << 16, "f32")
    if type_ in FLOATS:
        return np.frombuffer(bits.to_bytes(width // 8, "little"), FLOATS[type_])[0]
    return bits - (1 << width) if type_[0] == "s" and bits >> (width - 1) else bits


def encode(value, type_):
    if type_ == "bf16":
        bits = encode(value, "f32")
        return (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
    if type_ in FLOATS:
        return int.from_bytes(FLOATS[type_](value).tobytes(), "little")
    # A register may be wider than the type, and then has the sign extended.
    return decode(int(value), type_) % (1 << 64)


def convert(value, type_, source_type, modifiers):
    for name in modifiers & TO_INTEGER.keys():
        value = TO_INTEGER[name](value)
    if "f" in type_:
        return encode(np.clip(np.nan_to_num(value), 0, 1) if "sat" in modifiers else value, type_)
    if "f" in source_type:
        limits = np.iinfo(f"{'int' if type_[0] == 's' else 'uint'}{width_of(type_)}")
        value = 0 if value != value else min(max(float(value), limits.min), limits.max)
    return encode(value, type_)


def compare(name, a, b):
    if a != a or b != b:
        return name == "nan" or name.endswith("u")
    return name == "num" or (name != "nan" and bool(COMPARISONS[name[:2]](a, b)))


class Module:
    def __init__(self, ptx):
        ptx = re.sub(r"//.*|^\s*\.(?:loc|file)\s.*", "", ptx.rstrip("\0"), flags=re.M) + "\n"
        self.functions = {found[2]: found for found in FUNCTION.finditer(ptx)}
        variables = map(VARIABLE.search, FUNCTION.sub(";", ptx).split(";"))
        self.variables = {found[2]: found for found in variables if found}
        self.addresses = {}
        self.memory = bytearray(64)
        #: The calls of functions that the module only declares, each with its arguments' bytes.
        self.external_calls = []

    def allocate(self, data):
        address = len(self.memory)
        self.memory += data + bytes(64 - len(data) % 64)
        return address

    def store(self, address, bits, size):
        assert 0 < address <= len(self.memory) - size, "a store is out of bounds"
        self.memory[address : address + size] = (bits % (1 << 8 * size)).to_bytes(size, "little")

    def load(self, address, size):
        assert 0 < address <= len(self.memory) - size, "a load is out of bounds"
        return int.from_bytes(self.memory[address : address + size], "little")

    def define(self, variable):
        """Allocates what a match of VARIABLE declares, and returns its address."""
        type_, _, count, initialiser = variable.groups()
        size = width_of(type_) // 8
        address = self.allocate(bytes(size * int(count or 1)))
        for i, text in enumerate(re.findall(r"[^{},\s]+", initialiser or "")):
            self.store(address + i * size, self.constant(text), size)
        return address

    def constant(self, text):
        """The bits of a literal, or the address of a variable."""
        if re.fullmatch(r"0[fFdD][0-9A-Fa-f]+", text):
            return int(text[2:], 16)
        if re.match(r"-?\d", text):
            return int(text.rstrip("U"), 0)
        name = text.removeprefix("generic(").removesuffix(")")
        if name not in self.addresses:
            self.addresses[name] = self.define(self.variables[name])
        return self.addresses[name]

    def call(self, name, results, arguments):
        """Runs a function. Its results and arguments are given by their addresses."""
        if name == "malloc":
            self.store(results[0], self.allocate(bytes(self.load(arguments[0], 8))), 8)
        if name in ("malloc", "free"):
            return
        if name not in self.functions:
            self.external_calls.append((name, [self.load(address, 8) for address in arguments]))
            return
        result_list, _, parameter_list, body = self.functions[name].groups()
        names = [
            VARIABLE.search(text)[2] for text in f"{result_list or ''},{parameter_list}".split(",") if text.strip()
        ]
        with np.errstate(all="ignore"):
            Frame(self, dict(zip(names, [*results, *arguments], strict=True))).run(body)


class Frame:
    """One call of a function. `names` has its registers, and the addresses of its parameters and local variables."""

    def __init__(self, module, names):
        self.module = module
        self.names = names

    def bits(self, text):
        text = text.strip()
        if text.startswith("!"):
            return ~self.bits(text[1:]) & 1
        if text in self.names:
            return self.names[text]
        if text.startswith("%"):
            # The launch has one thread, and its clock stands still.
            return int(text.startswith(("%ntid", "%nctaid")))
        return self.module.constant(text)

    def run(self, body):
        statements = STATEMENT.findall(body)
        labels = {label: i for i, (label, _) in enumerate(statements) if label}
        at = 0
        while at < len(statements):
            text = statements[at][1]
            at += 1
            if not text or text.startswith("."):
                if variable := VARIABLE.match(text):
                    self.names[variable[2]] = self.module.define(variable)
                continue
            guard, opcode, rest = re.fullmatch(r"(?:@(\S+)\s+)?(\S+)\s*(.*)", text, re.S).groups()
            if guard and not self.bits(guard) & 1:
                continue
            name, *modifiers = opcode.split(".")
            if name in ("ret", "exit"):
                return
            if name == "trap":
                self.module.external_calls.append((name, []))
                return
            if name == "bra":
                at = labels[rest.strip()]
            else:
                self.execute(name, modifiers, [operand.strip() for operand in OPERAND.findall(rest)])

    def execute(self, name, modifiers, operands):
        types = [modifier for modifier in modifiers if TYPE.fullmatch(modifier)]
        if name in ("ld", "st"):
            self.access(name, types[0], operands)
        elif name == "call":
            lists = [[self.bits(word) for word in re.findall(r"[\w$]+", text)] for text in operands if text[0] == "("]
            callee = next(text for text in operands if text[0] != "(")
            self.module.call(callee, lists[0] if len(lists) > 1 else [], lists[-1] if lists else [])
        elif name == "mov" and "{" in "".join(operands):
            self.repack(width_of(types[0]), *operands)
        elif name not in ("bar", "barrier", "membar", "fence"):
            self.names[operands[0]] = self.compute(name, modifiers, types, [self.bits(text) for text in operands[1:]])

    def access(self, name, type_, operands):
        place, values = operands if name == "st" else reversed(operands)
        address = sum(self.bits(term) for term in place.strip("[]").split("+")) % (1 << 64)
        size = width_of(type_) // 8
        for i, value in enumerate(values.strip("{}").split(",")):
            if name == "st":
                self.module.store(address + i * size, self.bits(value), size)
            else:
                bits = self.module.load(address + i * size, size)
                self.names[value.strip()] = encode(bits, type_) if type_[0] == "s" else bits

    def repack(self, width, target, source):
        """`mov.b64 {low, high}, whole` and `mov.b64 whole, {low, high}`."""
        parts = (target if "{" in target else source).strip("{}").split(",")
        step = width // len(parts)
        if "{" in source:
            self.names[target] = sum(self.bits(part) % (1 << step) << i * step for i, part in enumerate(parts))
        else:
            whole = self.bits(source)
            self.names |= {part.strip(): (whole >> i * step) % (1 << step) for i, part in enumerate(parts)}

    def compute(self, name, modifiers, types, bits):
        if name in ("mov", "cvta"):
            return bits[0]
        if name == "selp":
            return bits[0] if bits[2] & 1 else bits[1]
        type_, width = types[0], width_of(types[0])
        values = [decode(one, types[-1]) for one in bits]
        if name == "cvt":
            return convert(values[0], type_, types[1], set(modifiers))
        if name == "setp" and len(values) == 2:
            return int(compare(modifiers[0], *values))
        if name == "testp":
            return int(
                {"finite": math.isfinite, "infinite": math.isinf, "notanumber": math.isnan}[modifiers[0]](*values)
            )
        if name == "clz":
            return width - values[0].bit_length()
        if name == "bfe":
            return encode(decode(values[0] >> values[1], f"{type_[0]}{values[2]}"), type_)
        if name == "prmt" and modifiers == ["b32"]:
            pool = struct.pack("2I", *values[:2])
            picks = [values[2] >> 4 * i & 15 for i in range(4)]
            return int.from_bytes([255 * (pool[pick - 8] >> 7) if pick > 7 else pool[pick] for pick in picks], "little")
        if name == "bfi":
            mask = (1 << values[3]) - 1 << values[2]
            return values[1] & ~mask | values[0] << values[2] & mask
        if name in ("mul", "mad") and type_ not in FLOATS:
            product = values[0] * values[1] >> (width if "hi" in modifiers else 0)
            return (product + sum(bits[2:])) % (1 << 64)
        return encode(ARITHMETIC[name](*values), type_)


def run_kernel(ptx, name, inputs, count):
    """Runs `name(double* o, const float* x)`. Returns the `count` numbers of `o`, and the calls that left the module."""
    module = Module(ptx)
    assert name in module.functions, f"the PTX has no kernel {name}"
    buffers = [module.allocate(bytes(8 * count)), module.allocate(struct.pack(f"{len(inputs)}f", *inputs))]
    module.call(name, [], [module.allocate(struct.pack("Q", address)) for address in buffers])
    return struct.unpack_from(f"{count}d", module.memory, buffers[0]), module.external_calls
