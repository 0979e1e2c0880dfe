/* Reads from a position in a file, wherever its cursor is, so that threads can share it.
   On Windows it moves the cursor, so no other reader of the file may rely on that. */
#ifdef _WIN32
#include <io.h>
#include <windows.h>

static inline long long mpsg_read_at(int file, void *to, int bytes, long long offset) {
    OVERLAPPED place = {0};
    DWORD done;
    place.Offset = (DWORD)offset;
    place.OffsetHigh = (DWORD)(offset >> 32);
    if (!ReadFile((HANDLE)_get_osfhandle(file), to, bytes, &done, &place)) return -1;
    return done;
}
#else
#include <unistd.h>
#define mpsg_read_at pread
#endif
