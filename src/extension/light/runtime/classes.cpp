// Python's classes over C++ classes and enumerations.
#include <Python.h>
#include <structmember.h>

#include <map>

#include "python_api.hpp"

namespace cukiln::light {
namespace {

struct Instance {
  PyObject head;
  /// Null until it has been constructed.
  void* value;
  /// Null if it only refers to its value.
  void* holder;
  const ClassRecord* record;
  Object parent;
  Object weak_references;
};

struct Enumerator {
  PyObject head;
  long long value;
};

Instance& instance_in(Object object) { return *reinterpret_cast<Instance*>(object); }
long long& number_in(Object object) { return reinterpret_cast<Enumerator*>(object)->value; }
Object type_of(Object object) { return reinterpret_cast<Object>(Py_TYPE(object)); }

// By address and class, since a struct shares its address with its first field.
std::map<std::pair<const void*, const ClassRecord*>, Object>& instances() {
  static auto& all = *new std::map<std::pair<const void*, const ClassRecord*>, Object>();
  return all;
}

void fill(Object object, void* value, void* holder, const ClassRecord& record) {
  Instance& instance = instance_in(object);
  instance.value = value;
  instance.holder = holder;
  instance.record = &record;
  instances()[{value, &record}] = object;
}

void end_instance(Object object) {
  const Instance& instance = instance_in(object);
  if (instance.weak_references != nullptr) PyObject_ClearWeakRefs(object);
  instances().erase({instance.value, instance.record});
  if (instance.holder != nullptr) instance.record->release(instance.holder);
  Py_DecRef(instance.parent);
  const Reference type(type_of(object));
  reinterpret_cast<freefunc>(PyType_GetSlot(Py_TYPE(object), Py_tp_free))(object);
}

int refuse_construction(Object object, Object /*arguments*/, Object /*keywords*/) {
  PyErr_Format(PyExc_TypeError, "%R: No constructor defined!", type_of(object));
  return -1;
}

Object allocate(Object type) {
  TORCH_CHECK_TYPE(type != nullptr, "Unable to convert a value to Python, since its type is not bound yet")
  return checked(PyType_GenericAlloc(reinterpret_cast<PyTypeObject*>(type), 0));
}

template <class Function>
PyType_Slot slot(int number, Function* function) {
  return {number, reinterpret_cast<void*>(function)};
}

void define_type(Object scope, const char* name, const char* documentation, int bytes, std::vector<PyType_Slot> slots,
                 ClassRecord& record) {
  // Older versions of Python keep the address of the name.
  const auto* full_name = new std::string(text_of(attribute(scope, "__name__").get()) + "." + name);
  if (documentation != nullptr) slots.push_back({Py_tp_doc, const_cast<char*>(documentation)});
  slots.push_back({});
  PyType_Spec spec{full_name->c_str(), bytes, 0, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots.data()};
  record.type = checked(PyType_FromSpec(&spec));
  set_attribute(scope, name, Py_NewRef(record.type));
}

// The first name that the value was given.
std::string name_of(Object enumerator) {
  const Reference members = attribute(type_of(enumerator), "__members__");
  Object name = nullptr;
  Object member = nullptr;
  for (Py_ssize_t position = 0; PyDict_Next(members.get(), &position, &name, &member) != 0;) {
    if (number_in(member) == number_in(enumerator)) return text_of(name);
  }
  return "???";
}

std::string qualified_name_of(Object enumerator) {
  return text_of(attribute(type_of(enumerator), "__name__").get()) + "." + name_of(enumerator);
}

Object enumerator_name(Object self, void* /*closure*/) {
  return guarded_for_python([&] { return to_python(std::string_view(name_of(self))); });
}

Object enumerator_str(Object self) {
  return guarded_for_python([&] { return to_python(std::string_view(qualified_name_of(self))); });
}

Object enumerator_repr(Object self) {
  return guarded_for_python(
      [&] { return to_python(joined({"<", qualified_name_of(self), ": ", number_in(self), ">"})); });
}

Object enumerator_number(Object self) { return PyLong_FromLongLong(number_in(self)); }
Object enumerator_value(Object self, void* /*closure*/) { return enumerator_number(self); }
Py_hash_t enumerator_hash(Object self) { return PyObject_Hash(Reference(enumerator_number(self)).get()); }
Object enumerator_reduce(Object self, Object /*unused*/) {
  return Py_BuildValue("O(L)", type_of(self), number_in(self));
}

// A value of a scoped enumeration equals only one of its own kind.
template <bool kIsScoped>
Object enumerator_compare(Object self, Object other, int comparison) {
  if (comparison != Py_EQ && comparison != Py_NE) return Py_NewRef(Py_NotImplemented);
  if (type_of(other) == type_of(self)) return to_python((number_in(self) == number_in(other)) == (comparison == Py_EQ));
  if (kIsScoped) return to_python(comparison == Py_NE);
  return PyObject_RichCompare(Reference(enumerator_number(self)).get(), other, comparison);
}

int construct_enumerator(Object self, Object arguments, Object keywords) {
  static std::array<char*, 2> names{const_cast<char*>("value"), nullptr};
  return PyArg_ParseTupleAndKeywords(arguments, keywords, "L", names.data(), &number_in(self)) != 0 ? 0 : -1;
}

}  // namespace

bool is_instance(Object object, const ClassRecord& record) {
  return record.type != nullptr && PyObject_TypeCheck(object, reinterpret_cast<PyTypeObject*>(record.type)) != 0;
}

void* value_of(Object object, const ClassRecord& record) {
  return is_instance(object, record) ? instance_in(object).value : nullptr;
}

void* holder_of(Object object) { return instance_in(object).holder; }

Object known_instance(const void* value, const ClassRecord& record) {
  const auto found = instances().find({value, &record});
  return found == instances().end() ? nullptr : Py_NewRef(found->second);
}

Object new_instance(void* value, void* holder, const ClassRecord& record, Object parent) {
  const Object object = allocate(record.type);
  fill(object, value, holder, record);
  instance_in(object).parent = Py_XNewRef(parent);
  return object;
}

// A second call of `__init__` changes nothing.
void construct(Object instance, void* value, const ClassRecord& record) {
  void* const holder = record.hold(value);
  if (instance_in(instance).value != nullptr) return record.release(holder);
  fill(instance, value, holder, record);
}

void define_class(Object scope, const char* name, const char* documentation, ClassRecord& record) {
  static std::array<PyMemberDef, 2> members{
      {{"__weaklistoffset__", T_PYSSIZET, offsetof(Instance, weak_references), READONLY, nullptr}, {}}};
  define_type(scope, name, documentation, sizeof(Instance),
              {slot(Py_tp_new, PyType_GenericNew), slot(Py_tp_init, refuse_construction),
               slot(Py_tp_dealloc, end_instance), slot(Py_tp_members, members.data())},
              record);
}

void bind_property(Object type, const char* name, Overload& getter, Overload* setter) {
  const Reference read = new_function(name, getter, nullptr);
  const Reference write = setter == nullptr ? borrowed(Py_None) : new_function(name, *setter, nullptr);
  const Reference builtins = owned(PyImport_ImportModule("builtins"));
  set_attribute(type, name,
                checked(PyObject_CallMethod(builtins.get(), "property", "OOOs", read.get(), write.get(), Py_None,
                                            getter.documentation.c_str())));
}

void define_enumeration(Object scope, const char* name, const char* documentation, bool is_scoped,
                        ClassRecord& record) {
  static std::array<PyGetSetDef, 3> properties{{{"name", enumerator_name}, {"value", enumerator_value}, {}}};
  static std::array<PyMethodDef, 2> methods{{{"__reduce__", enumerator_reduce, METH_NOARGS}, {}}};
  define_type(scope, name, documentation, sizeof(Enumerator),
              {slot(Py_tp_new, PyType_GenericNew), slot(Py_tp_init, construct_enumerator),
               slot(Py_tp_str, enumerator_str), slot(Py_tp_repr, enumerator_repr), slot(Py_tp_hash, enumerator_hash),
               slot(Py_tp_richcompare, is_scoped ? enumerator_compare<true> : enumerator_compare<false>),
               slot(Py_nb_int, enumerator_number), slot(Py_nb_index, enumerator_number),
               slot(Py_tp_getset, properties.data()), slot(Py_tp_methods, methods.data())},
              record);
  set_attribute(record.type, "__members__", checked(PyDict_New()));
}

Object new_enumerator(long long value, const ClassRecord& record) {
  const Object object = allocate(record.type);
  number_in(object) = value;
  return object;
}

bool load_enumerator(Object object, const ClassRecord& record, long long& value) {
  if (!is_instance(object, record)) return false;
  value = number_in(object);
  return true;
}

void add_enumerator(const ClassRecord& record, const char* name, long long value) {
  Reference enumerator(new_enumerator(value, record));
  if (PyDict_SetItemString(attribute(record.type, "__members__").get(), name, enumerator.get()) != 0)
    throw PythonError();
  set_attribute(record.type, name, enumerator.release());
}

void export_enumerators(const ClassRecord& record, Object scope) {
  if (PyDict_Update(PyModule_GetDict(scope), attribute(record.type, "__members__").get()) != 0) throw PythonError();
}

}  // namespace cukiln::light
