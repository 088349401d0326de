"""The "History", "Contexts" and "Matches" of docs/format-mix.md."""

from collections import defaultdict

from tests.reference.parts import clamp

TEXT, FIELDS, BINARY, RECORDS, SAMPLES, BASES = range(6)
K, G = 0x2545F4914F6CDD1D, 0x9E3779B1


def u32(x):
    return x % 2**32


def u64(x):
    return x % 2**64


def blend(a, b):
    return u64(((a << 32) + b + 1) * K) >> 32


class History:
    def __init__(self, kind, stride):
        self.kind, self.stride, self.data = kind, stride, bytearray()
        self.followers, self.starts = defaultdict(int), [0] * 64
        self.recent = self.word = self.last_word = self.shape = self.marks = self.bases = 0
        self.line = self.last_line = self.field = self.field_hash = self.field_start = self.field_above = 0

    def back(self, d):
        return self.data[-d] if 0 < d <= len(self.data) else 0

    def remember(self, c):
        self.data.append(c)
        n, digit, letter = len(self.data), 48 <= c <= 57, c >= 128 or bytes([c]).isalpha()
        self.followers[self.recent & 0xFFFF] = (self.followers[self.recent & 0xFFFF] << 8 | c) & 0xFFFF
        self.recent = u64(self.recent << 8 | c)
        if letter or (digit and self.kind != TEXT):
            self.word = blend(self.word, c | 32 if c < 128 else c)
        elif self.word:
            self.last_word, self.word = self.word, 0
        like = c & 0xC0 if c >= 128 else (97 if c >= 97 else 65) if letter else 48 if digit else c
        if like != self.shape & 255:
            self.shape = u64(self.shape << 8 | like)
        if not (letter or digit or c == 32):
            self.marks = u32(self.marks << 8 | c)
        if letter:
            self.bases = u64(self.bases << 2 | c >> 1 & 3)
        self.field_hash = blend(self.field_hash, c)
        if c == 10:
            self.last_line, self.line = self.line, n
        if c in (9, 10, 44, 59, 124):
            self.field = 0 if c == 10 else min(self.field + 1, 63)
            self.field_hash, self.field_start, self.field_above = 0, n, self.starts[self.field]
            self.starts[self.field] = n

    def contexts(self, expected):
        n, back, recent, stride, word = len(self.data), self.back, self.recent, self.stride, self.word
        c1, o2, o3, o4 = recent & 255, recent & 0xFFFF, recent & 0xFFFFFF, recent & 0xFFFFFFFF
        o6, matched = blend(0, recent & 0xFFFFFFFFFFFF), expected << 8 | c1
        followed, shaped = blend(self.followers[o2], o2), blend(0, self.shape << 16)
        above = min(n - self.line, 32) << 16 | back(self.line - self.last_line) << 8 | c1
        if self.kind == TEXT:
            return [
                *(o2, o3, o4, o6, word, blend(word, self.last_word)),
                *(followed, blend(word, self.marks & 0xFFFFFF), above, shaped, matched, c1),
            ]
        if self.kind == FIELDS:
            x, field = n - self.field_start, self.field
            return [
                *(
                    o2,
                    o3,
                    o6,
                    blend(word, c1),
                    blend(word, self.marks),
                    blend(self.field_hash, field),
                    shaped,
                    followed,
                ),
                min(x, 16) << 16 | back(self.field_start - self.field_above) << 8 | field,
                *(min(x, 255) << 16 | c1 << 8 | field, above, matched),
            ]
        if self.kind == BINARY:
            return [
                *(o2, o3, recent & 0xFF00FF00, recent & 0xF0F0F0F0, blend(0, recent & 0xE0E0E0E0E0E0)),
                *(recent & 0xFFFF0000, recent & 0xFF00FF | n % 4 << 8, back(8) << 16 | back(4) << 8 | n % 4),
                *(recent & 0xFF00, self.followers[o2], matched, c1),
            ]
        if self.kind == RECORDS:
            a, b, r, x = back(stride), back(2 * stride), back(stride - 1), n % stride
            return [
                *(o2, o6, recent & 0xFFFF00, back(stride - 2) << 16 | r << 8 | a, b << 16 | c1 << 8 | a),
                *(r >> 2 << 16 | c1 >> 2 << 8 | a >> 2, x << 8 | a, x << 8 | (2 * a - b) & 255),
                *(x, (a + c1) >> 1, matched, c1),
            ]
        if self.kind == SAMPLES:
            return [o3, o6, *self.guesses(n, c1), c1 << 1 | n % 2, n % stride]
        bases = self.bases
        return [
            *(bases % 4**8, bases % 4**9, bases % 4**11, bases % 4**12, bases % 4**16, blend(0, bases % 4**22)),
            *(o3, self.shape & 0xFFFFFF, min(n - self.line, 255), bases % 4**6, bases % 16 | n % 3 << 4, c1),
        ]

    def guesses(self, n, c1):
        def sample(d):
            return self.back(d + n % 2 - 1) << 8 | self.back(d + n % 2)

        def hint(value, coarseness):
            return ((value - c1 + 128) >> 5 & 2047) << 1 | 1 if n % 2 else (value & 255) >> coarseness << 1

        stride = self.stride
        up, left, corner = sample(stride), sample(2), sample(stride + 2)
        slope = up - sample(2 * stride)
        return [
            hint(up + slope, 0),
            hint(3 * slope + sample(3 * stride), 0),
            hint(left + up - corner, 0),
            hint(up + (slope >> 1), 2) | (abs(slope) + abs(left - corner)).bit_length() << 12,
            hint(up + slope + left - 2 * corner + sample(2 * stride + 2), 2),
            hint(2 * left - sample(4), 1),
            hint(left + ((sample(max(stride - 2, 2)) - corner) >> 1), 1),
            hint((3 * (left + up) - 2 * corner + 2) >> 2, 1),
        ]


class Match:
    def __init__(self, needed, data, size):
        self.needed, self.data = needed, data
        self.places, self.entries = defaultdict(int), 2 ** clamp(size.bit_length(), 10, 22)
        self.source = self.length = self.misses = self.key = self.guess = self.strength = 0

    def expected(self):
        return self.data[self.source] if self.source else 256

    def follow(self):
        right = self.source != 0 and self.data[self.source] == self.data[-1]
        self.length = self.length + 1 if right else 0
        self.misses = 0 if self.length > 8 else self.misses + (not right)
        self.source = 0 if self.source == 0 or self.misses > 8 else self.source + 1

    def seek(self):
        data, n = self.data, len(self.data)
        if n >= 16:
            entry, check = (self.key >> 32 ^ data[-1] & 15) % self.entries, self.key >> 26 & 63
            candidate, self.places[entry] = self.places[entry] ^ check << 25, check << 25 | n
            if self.length < self.needed and 16 <= candidate < n and candidate != self.source:
                agreeing = next((d for d in range(16) if data[candidate - 1 - d] != data[-1 - d]), 16)
                if agreeing >= self.needed:
                    self.source, self.length, self.misses = candidate, agreeing, 0
            older, newer = int.from_bytes(data[-16:-8], "little"), int.from_bytes(data[-8:], "little")
            last = newer >> 32 if self.needed == 5 else u64(older * K + newer)
            self.key = u64((last ^ last >> 32) * K)
        strength = 1 + min(self.length, 16) + min((self.length >> 3).bit_length(), 7) + 32 * min(self.misses, 3)
        self.guess, self.strength = self.expected(), strength if self.source else 0
