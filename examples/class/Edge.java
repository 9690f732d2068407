// Wrong: it takes the first row and the first column for off the board.
class Solution {
    private final int[][] moves = {{-2, -1}, {-2, 1}, {-1, -2}, {-1, 2}, {1, -2}, {1, 2}, {2, -1}, {2, 1}};
    private final Map<List<Integer>, Double> known = new HashMap<>();

    public double knightProbability(int n, int k, int row, int column) {
        if (k == 0) return 1;
        List<Integer> key = List.of(k, row, column);
        if (!known.containsKey(key)) {
            double chance = 0;
            for (int[] move : moves) {
                int r = row + move[0], c = column + move[1];
                if (r > 0 && c > 0 && r < n && c < n) chance += knightProbability(n, k - 1, r, c) / 8;
            }
            known.put(key, chance);
        }
        return known.get(key);
    }
}
