"""The fields of a type, at any depth, as lines that name no class."""

import msgspec
from msgspec import inspect

_SCALARS = {
    inspect.BoolType: "boolean",
    inspect.BytesType: "bytes",
    inspect.DateTimeType: "time",
    inspect.DateType: "date",
    inspect.FloatType: "number",
    inspect.IntType: "integer",
    inspect.NoneType: "null",
    inspect.StrType: "text",
}


def stored_fields(path, cls):
    """All that decides how stored bytes read: names, tags, places, types and defaults."""
    for where, shape in _walk(path, cls, stored=True):
        match shape:
            case str(tag):
                yield f"{where}: {tag}"
            case inspect.StructType(fields=fields):
                yield f"{where} requires {sorted(f.encode_name for f in fields if f.required)}"
            case inspect.Field(required=False):
                yield f"{where} = {msgspec.json.encode(_default(shape)).decode()}"
            case inspect.LiteralType(values=values):
                yield from (f"{where}: {value!r}" for value in values)
            case inspect.EnumType(cls=enum):
                yield from (f"{where}: {member.value!r}" for member in enum)
            case inspect.AnyType() | inspect.RawType():
                yield f"{where}: any"
            case _ if type(shape) in _SCALARS:
                yield f"{where}: {_SCALARS[type(shape)]}"


def reply_fields(path, cls):
    """Each attribute, and its key in JSON where that differs."""
    for where, shape in _walk(path, cls, stored=False):
        if isinstance(shape, inspect.Field):
            yield where if shape.name == shape.encode_name else f"{where} as {shape.encode_name}"


def _walk(root, cls, stored):
    """A tagged struct may hold itself, so it is described once, under the root and its tag."""
    queue, tagged = [(root, inspect.type_info(cls))], set()
    for path, shape in queue:
        if isinstance(shape, inspect.StructType) and shape.tag is not None:
            tag = f"({shape.tag_field}={shape.tag})"
            if path != root:
                yield path, tag
            if shape.cls in tagged:
                continue
            tagged.add(shape.cls)
            path = root + tag
        yield path, shape
        queue += _parts(path, shape, stored)


def _parts(path, shape, stored):
    match shape:
        case inspect.StructType(fields=fields, array_like=True) if stored:
            # A stored array has no names, but each item's name says what its place means.
            return [(f"{path}[{n} is {field.name}]", field) for n, field in enumerate(fields)]
        case inspect.StructType(fields=fields):
            return [(f"{path}.{f.encode_name if stored else f.name}", f) for f in fields]
        case inspect.Field(type=inner):
            return [(path, inner)]
        case inspect.UnionType(types=types):
            return [(path, member) for member in types]
        case inspect.CollectionType(item_type=item):
            return [(f"{path}[]", item)]
        case inspect.TupleType(item_types=items):
            return [(f"{path}[{n}]", item) for n, item in enumerate(items)]
        case inspect.DictType(value_type=value):
            return [(f"{path}.*", value)]
    return []


def _default(field):
    return field.default_factory() if field.default is msgspec.NODEFAULT else field.default
