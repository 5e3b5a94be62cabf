/* Preloaded into WirePlumber. Its SCO sockets become Unix sockets that connect to $FAKE_SCO_SOCKET,
 * and it gets no other Bluetooth socket, so that it cannot reach a real adapter. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#define BTPROTO_SCO 2
#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

int socket(int domain, int type, int protocol) {
    if (domain != AF_BLUETOOTH) return REAL(socket)(domain, type, protocol);
    if (protocol == BTPROTO_SCO) return REAL(socket)(AF_UNIX, type, 0);
    errno = EAFNOSUPPORT;
    return -1;
}

int bind(int fd, const struct sockaddr *address, socklen_t size) {
    return address->sa_family == AF_BLUETOOTH ? 0 : REAL(bind)(fd, address, size);
}

int connect(int fd, const struct sockaddr *address, socklen_t size) {
    if (address->sa_family != AF_BLUETOOTH) return REAL(connect)(fd, address, size);
    struct sockaddr_un fake = {.sun_family = AF_UNIX};
    strncpy(fake.sun_path, getenv("FAKE_SCO_SOCKET"), sizeof fake.sun_path - 1);
    return REAL(connect)(fd, (struct sockaddr *)&fake, sizeof fake);
}
