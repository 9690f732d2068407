static double chance[101][29][29];

double knightProbability(int n, int k, int row, int column) {
    for (int left = 0; left <= k; left++)
        for (int r = 2; r < n + 2; r++)
            for (int c = 2; c < n + 2; c++) {
                if (left == 0) chance[0][r][c] = 1;
                for (int down = -2; left > 0 && down <= 2; down++)
                    for (int right = -2; right <= 2; right++)
                        if (abs(down * right) == 2) chance[left][r][c] += chance[left - 1][r + down][c + right] / 8;
            }
    return chance[k][row + 2][column + 2];
}
