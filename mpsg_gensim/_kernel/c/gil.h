/* A thread that finds the GIL taken goes to sleep, and waking it takes longer than the few lines of
   Python between two loops. So each `with nogil` ends by waiting up to 0.1 ms, awake. */
static volatile int mpsg_gil_seems_taken; /* Only a hint, so a race does no harm. */

static inline PyThreadState *mpsg_released_gil(PyThreadState *state) {
    mpsg_gil_seems_taken = 0;
    return state;
}

static inline void mpsg_take_gil(PyThreadState *state) {
    for (int looks = 300000; mpsg_gil_seems_taken && looks; looks--) {}
    mpsg_gil_seems_taken = 1;
    PyEval_RestoreThread(state);
}

#define PyEval_SaveThread() mpsg_released_gil(PyEval_SaveThread())
#define PyEval_RestoreThread(state) mpsg_take_gil(state)
