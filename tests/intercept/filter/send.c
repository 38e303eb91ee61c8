// Sends one datagram with an address that Rust's sockets can't express.
// Usage: send udp4|udp6 sendto|sendmsg|sendmmsg|connect unspec|true LENGTH IP PORT
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

int main(int count, char **words) {
  if (count != 7) return 2;
  int domain = strchr(words[1], '6') ? AF_INET6 : AF_INET;
  int fd = socket(domain, SOCK_DGRAM, IPPROTO_UDP);
  if (fd < 0) return perror("socket"), 2;

  union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
    char bytes[256];
  } to;
  memset(&to, 0, sizeof to);
  to.v4.sin_port = htons(atoi(words[6]));
  if (inet_pton(AF_INET, words[5], &to.v4.sin_addr) == 1) to.any.sa_family = AF_INET;
  else if (inet_pton(AF_INET6, words[5], &to.v6.sin6_addr) == 1) to.any.sa_family = AF_INET6;
  else return 2;
  if (!strcmp(words[3], "unspec")) to.any.sa_family = AF_UNSPEC;
  socklen_t length = atoi(words[4]);

  struct iovec data = {"hits:1|c", 8};
  struct mmsghdr message = {
      .msg_hdr = {.msg_name = &to, .msg_namelen = length, .msg_iov = &data, .msg_iovlen = 1}};
  long result;
  if (!strcmp(words[2], "sendto")) result = sendto(fd, data.iov_base, 8, 0, &to.any, length);
  else if (!strcmp(words[2], "sendmsg")) result = sendmsg(fd, &message.msg_hdr, 0);
  else if (!strcmp(words[2], "sendmmsg")) result = sendmmsg(fd, &message, 1, 0);
  else result = connect(fd, &to.any, length) < 0 ? -1 : send(fd, data.iov_base, 8, 0);
  puts(result < 0 ? "not sent" : "sent");
  return 0;
}
