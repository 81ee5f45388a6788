/* An empty Python module, whose name the build gives. */
#include <Python.h>

#define JOIN(a, b) a##b
#define INIT(name) JOIN(PyInit_, name)

static struct PyModuleDef module = { PyModuleDef_HEAD_INIT, "module", "compiled" };

PyMODINIT_FUNC INIT(NAME)(void)
{
    return PyModule_Create(&module);
}
