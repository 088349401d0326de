"""Payloads whose tables are well formed, but such as no encoder writes. Random damage seldom gets past a table."""


def number(value, k):
    binary = f"{value + 2**k:b}"
    return "0" * (len(binary) - k - 1) + binary


def row(values):
    """The bits of a row, from its values that are not 0, by their places."""
    starts = [place for place in sorted(values) if place - 1 not in values]
    bits, level, end = [number(len(starts), 0)], 8, -1
    for start in starts:
        bits.append(number(start - end - 1, 0))
        end = next(place for place in range(start, 2**17) if place not in values)
        bits.append(number(end - start - 1, 0))
        for value in (values[place] - 1 for place in range(start, end)):
            bits.append(number(value, max(level - 2, 0) >> 2))
            level += value.bit_length() - (level >> 2)
    return "".join(bits)


def padded(bits):
    return int("1" + bits + "0" * (-len(bits) % 8), 2).to_bytes((len(bits) + 7) // 8 + 1)[1:]


def odd_weights(random):
    places, top = (
        random.sample(range(256), random.choice([0, 1, 2, 3, 7, 40, 256])),
        random.choice([1, 40, 2800, 2**14]),
    )
    return row({place: random.choice([1, 1, top, random.randint(1, top)]) for place in places})


def odd_code(random):
    """A complete code, made by splitting leaves: flat, or as deep as the format allows."""
    lengths, choose = [0], random.choice([min, max, random.choice])
    for _ in range(random.choice([0, 1, 2, 15, 40, 255])):
        length = choose([length for length in lengths if length < 15])
        lengths.remove(length)
        lengths += [length + 1] * 2
    longest, places = max(lengths), random.sample(range(256), len(lengths))
    return f"{longest:04b}" + row({place: longest + 1 - length for place, length in zip(places, lengths, strict=True)})


def odd_payload(random, method, size):
    if method == "huffman":
        units = [1] * random.randint(0, min(size >> 15, 3)) + [0]
        start = padded("".join(number(unit, 0) + odd_code(random) for unit in units))
    else:
        order, bits = random.randrange(3), ""
        rows, some = 256 if order else 1, [odd_weights(random), odd_weights(random), row({})]
        if order == 2:
            contexts = random.sample(range(2**16), random.choice([0, 1, 9, 9, 9, 1280, 1281]))
            rows, bits = rows + len(contexts), row(dict.fromkeys(contexts, 1))
        lanes_and_precision = random.randrange(8) << 2 | random.randrange((6, 3, 1)[order]) << 5
        start = bytes([order | lanes_and_precision * (method == "ans")])
        start += padded(bits + "".join(random.choices(some, [1, 1, random.choice([0, 30])], k=rows)))
    length = int(size ** random.random())
    return start + random.choice([random.randbytes(length), random.randbytes(length), bytes(length), b"\xff" * length])
