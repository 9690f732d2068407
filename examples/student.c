/* A knight's tour as a student might write it, knowing nothing of knightsweep: it reads n and prints a numbered board. */

#include <stdio.h>
#include <stdlib.h>

static const int DOWN[8] = {2, 1, -1, -2, -2, -1, 1, 2};
static const int RIGHT[8] = {1, 2, 2, 1, -1, -2, -2, -1};
static int n;
static int *board;

static int is_free(int row, int col) {
    return row >= 0 && row < n && col >= 0 && col < n && board[row * n + col] == 0;
}

static int ways_on(int row, int col) {
    int ways = 0;
    for (int move = 0; move < 8; move++) ways += is_free(row + DOWN[move], col + RIGHT[move]);
    return ways;
}

int main(void) {
    printf("Board size: ");
    if (scanf("%d", &n) != 1 || n < 1) return 2;
    board = calloc((size_t)n * n, sizeof *board);
    if (board == NULL) return 2;

    int row = 0, col = 0;
    board[0] = 1;
    for (int step = 2; step <= n * n; step++) {
        int best = -1, fewest = 9;
        for (int move = 0; move < 8; move++) {
            if (!is_free(row + DOWN[move], col + RIGHT[move])) continue;
            int ways = ways_on(row + DOWN[move], col + RIGHT[move]);
            if (ways < fewest) {
                best = move;
                fewest = ways;
            }
        }
        if (best < 0) {
            printf("The knight is stuck after %d squares.\n", step - 1);
            return 1;
        }
        row += DOWN[best];
        col += RIGHT[best];
        board[row * n + col] = step;
    }

    printf("\n");
    for (int square = 0; square < n * n; square++) printf("%5d%s", board[square], square % n == n - 1 ? "\n" : " ");
    return 0;
}
