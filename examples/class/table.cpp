class Solution {
public:
    double knightProbability(int n, int k, int row, int column) {
        const vector<pair<int, int>> moves = {{-2, -1}, {-2, 1}, {-1, -2}, {-1, 2}, {1, -2}, {1, 2}, {2, -1}, {2, 1}};
        vector<vector<double>> chance(n, vector<double>(n, 1));
        while (k--) {
            vector<vector<double>> next(n, vector<double>(n));
            for (int r = 0; r < n; r++)
                for (int c = 0; c < n; c++)
                    for (auto [down, right] : moves)
                        if (min(r + down, c + right) >= 0 && max(r + down, c + right) < n)
                            next[r][c] += chance[r + down][c + right] / 8;
            chance = next;
        }
        return chance[row][column];
    }
};
