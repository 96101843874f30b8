// lookup ROUNDS NAME ADDRESS...: resolves each name, and counts the failures.
#include <arpa/inet.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
	struct addrinfo hints = {.ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
	long lookups = 0, misses = 0, wrong = 0;
	for (long rounds = atol(argv[1]); rounds > 0; rounds--) {
		for (int i = 2; i + 1 < argc; i += 2, lookups++) {
			struct addrinfo *found;
			if (getaddrinfo(argv[i], NULL, &hints, &found) != 0) {
				misses++;
				continue;
			}
			for (struct addrinfo *a = found; a; a = a->ai_next)
				wrong += ((struct sockaddr_in *)a->ai_addr)->sin_addr.s_addr != inet_addr(argv[i + 1]);
			freeaddrinfo(found);
		}
	}
	printf("%ld %ld %ld\n", lookups, misses, wrong);
	return 0;
}
